"""An option's form: all its values as texts, and back. What was not touched stays exactly as it was."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from planner.errors import noting
from planner.inputs.catalog.tables import Catalog
from planner.inputs.scenario.file import Draft, spelt_out
from planner.key_names import SECTIONS, title
from planner.web.fields import Anything, Field, Texts
from planner.web.schema_fields import SchemaFields
from planner.web.wording import is_setting
from planner.workspace.options import Values, files_at, value_at
from planner.workspace.project import MATCHES, Project

NETWORKS = "networks"
# The few that matter, in the order of the form.
FIRST = (
    *("name", "cluster.gpus", "cluster.system", "cluster.bandwidth_per_gpu", "limits.network_power", "objective"),
    *("fabric.technologies", "limits.switch_vendors", "prices", "baseline"),
)


class NetworkSection(NamedTuple):
    id: str
    name: str
    fields: list[Field]


class Read(NamedTuple):
    """With ``problems``, some field could not be read, and the values must not be saved."""

    values: Values
    notes: list[str]
    problems: list[str]


class Form:
    def __init__(self, project: Project, catalog: Catalog, values: Values) -> None:
        schema, self._values = SchemaFields(project, catalog), spelt_out(copy.deepcopy(values))
        if project.holds(MATCHES) and MATCHES in (prices := files_at(self._values, "prices")):
            self._values["prices"] = [name for name in prices if name != MATCHES]
        known = [self._able(each) for each in schema.of_the_scenario()]
        self.networks = [
            NetworkSection(key, row.name, list(map(self._able, schema.of_a_network(key))))
            for key, row in catalog.networks.items()
        ]
        self.fields = {
            each.key: each for each in (*known, *(each for network in self.networks for each in network.fields))
        }
        self.others = [
            Anything(key, key, "Not a setting of the form. Clear it, or correct it")
            for key in self._left_over(self._values, "")
        ]
        self.fields |= {each.key: each for each in self.others}
        self.first = [self.fields[key] for key in FIRST]
        self.sections: dict[str, list[Field]] = {section: [] for section in SECTIONS}
        for each in (each for each in known if each.key not in FIRST):
            self.sections.setdefault(each.key.partition(".")[0], []).append(each)

    def _able(self, field: Field) -> Field:
        return (
            field if field.can_show(value_at(self._values, field.key)) else Anything(field.key, field.label, field.help)
        )

    def _left_over(self, values: dict[str, Any], prefix: str) -> Iterator[str]:
        for key, value in (
            (prefix + name, value) for name, value in values.items() if prefix + name not in self.fields
        ):
            if isinstance(value, dict) and any(own.startswith(f"{key}.") for own in self.fields):
                yield from self._left_over(value, f"{key}.")
            else:
                yield key

    def texts(self) -> dict[str, list[str]]:
        shown = {
            NETWORKS: [each.id for each in self.networks if value_at(self._values, f"{NETWORKS}.{each.id}") is not None]
        }
        return shown | {
            name: own
            for key, each in self.fields.items()
            for name, own in each.show(value_at(self._values, key), key).items()
        }

    def count_set(self, fields: Iterable[Field]) -> int:
        return sum(value_at(self._values, each.key) not in (None, [], {}) for each in fields)

    def read(self, sent: Texts) -> Read:
        draft, shown, notes, problems = (
            Draft(values=copy.deepcopy(self._values)),
            self.texts(),
            list[str](),
            list[str](),
        )
        for key, each in self.fields.items():
            with noting(problems):
                if (value := each.read(sent, key)) != each.read(shown, key):
                    _set(draft.values, key, value)
        for network in self.networks:
            key, is_wanted = f"{NETWORKS}.{network.id}", network.id in sent.get(NETWORKS, [])
            own = value_at(draft.values, key)
            if is_wanted and own is None:
                _set(draft.values, key, {})
            elif own is not None and not is_wanted:
                _set(draft.values, key, None)
                lost = (
                    ", ".join(f"{title(f'{key}.{name}')} {value}" for name, value in own.items())
                    if isinstance(own, dict)
                    else ""
                )
                notes += [
                    f"The {network.name.lower()} network is off, and so its settings are cleared: {lost}."
                ] * bool(lost)
        return Read(_pruned(draft.values), notes, problems)

    def title_of(self, key: str) -> str:
        """What a field or section is called away from its place in the form."""
        for network in self.networks:
            if any(field.key == key for field in network.fields):
                return f"{self.fields[key].label} of the {network.name.lower()} network"
        return self.fields[key].label if key in self.fields else SECTIONS.get(key, key)

    def _named_in(self, problem: str, section: str) -> str:
        """The field of a section that a problem names, a blank one first. Without one, it is the section's own."""
        named = [key for word in re.findall(r"\w+", problem) if (key := f"{section}.{word}") in self.fields]
        return min(named, key=lambda key: value_at(self._values, key) is not None, default=section)

    def beside_fields(self, problems: Iterable[str]) -> dict[str, list[str]]:
        """By the key of a field or a section. Those of neither are under a blank key."""
        placed = defaultdict(list)
        for problem in problems:
            key, rest = "", problem
            # A fault of a whole section may go on to name one of its keys.
            while (found := re.match(r"([\w-]+(?:\.[^:]+)?): (.*)", rest, re.DOTALL)) and self._home(found[1]):
                key, rest = found[1], found[2]
            # It may also end by naming the key to set.
            if (advised := re.search(r"\(([\w.]+)\)$", rest)) and key not in self.fields and advised[1] in self.fields:
                key = advised[1]
            if key and key not in self.fields:
                key = self._named_in(rest, key)
                rest = rest.removeprefix(f"{key.rpartition('.')[2]}: ")
            home = self._home(key)
            inner = key.removeprefix(home).strip(".")
            placed[home].append(f"{inner}: {rest}" if inner else rest[0].upper() + rest[1:])
        return placed

    def _home(self, key: str) -> str:
        steps = key.split(".")
        sections = (".".join(steps[:depth]) for depth in range(len(steps), 0, -1))
        home = next((each for each in sections if each in self.fields or is_setting(each)), "")
        if home in self.fields or home in self.sections or not home:
            return home
        return next((own for own in self.fields if own.startswith(f"{home}.")), steps[0])


def _set(values: Values, key: str, value: object) -> None:
    """A key of a file may hold a dot of its own."""
    section, _, rest = key.partition(".")
    if key in values or not rest:
        values.pop(key, None) if value is None else values.update({key: value})
    elif isinstance(values.setdefault(section, {}), dict):
        _set(values[section], rest, value)


def _pruned(values: Values, depth: int = 0) -> Values:
    """Without empty sections. A network's is how it is asked for."""
    inner = {
        key: _pruned(value, depth + 1) if isinstance(value, dict) and (key, depth) != (NETWORKS, 0) else value
        for key, value in values.items()
    }
    return {key: value for key, value in inner.items() if value not in ({}, [])}
