"""The names that a buyer's own site uses, in place of the planner's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from planner.errors import InputError, about
from planner.inputs.catalog.namings import Naming
from planner.inputs.fields import suggestion
from planner.inputs.text.patterns import checked_pattern, fields_in, filled
from planner.inputs.text.typed import shown
from planner.results.network import ROLES

NODE_PORT = "node-port"
# The limit for a host name's label, which is within NetBox's 64.
LONGEST_NAME = 63


@dataclass(frozen=True)
class HouseNames:
    """``patterns`` are by role, and ``ports`` by the id of a switch. What neither has keeps the planner's name."""

    patterns: Mapping[str, str] = field(default_factory=dict)
    ports: Mapping[str, Naming] = field(default_factory=dict)

    def devices(self, role: str, counts_by_rack: Mapping[str, int], site: str, network: str, prefix: str) -> list[str]:
        """``prefix`` is the network's. A pattern that does not tell sites or networks apart gets theirs in front."""
        pattern, places = self.patterns[role], fields_in(self.patterns[role])
        front = site * places.isdisjoint({"site", "rack"}) + prefix * places.isdisjoint({"network", "rack"})
        if "site" in places and not site:
            raise InputError(about("name", f"for {role}, the pattern has {{site}}, but the plan has no sites"))
        seats = ((rack, seat) for rack, count in counts_by_rack.items() for seat in range(1, count + 1))
        fixed: dict[str, int | str] = {"site": site.rstrip("-"), "network": network}
        return [
            front + filled(pattern, fixed | {"number": number, "rack": rack, "in_rack": seat})
            for number, (rack, seat) in enumerate(seats, 1)
        ]

    def node_port(self, number: int, network: str, prefix: str) -> str:
        pattern = self.patterns[NODE_PORT]
        return prefix * ("network" not in fields_in(pattern)) + filled(pattern, {"number": number, "network": network})


def patterns_from(typed: Sequence[str]) -> dict[str, str]:
    """Reads name patterns from texts such as ``node=dgx{number:03}``."""
    patterns, roles = dict[str, str](), [*ROLES, NODE_PORT]
    for text in typed:
        role, _, pattern = (part.strip() for part in text.partition("="))
        if (role := role.lower()) not in roles or not pattern:
            raise InputError(
                about(
                    "name",
                    f"write {shown(text)} like 'node=dgx{{number:03}}', for one of {', '.join(roles)}"
                    f"{suggestion(role, roles) * (role not in roles)}",
                )
            )
        if role in patterns:
            raise InputError(about("name", f"for {role}, the pattern is given twice"))
        fields = (
            (["number"], ["network"]) if role == NODE_PORT else (["number", "in_rack"], ["rack", "site", "network"])
        )
        try:
            patterns[role] = checked_pattern(pattern, *fields)
        except ValueError as error:
            raise InputError(about("name", f"for {role}, {error}")) from None
        if role == NODE_PORT and "number" not in fields_in(pattern):
            raise InputError(about("name", f"for {role}, the pattern needs {{number}}, to tell a node's ports apart"))
    return patterns


def check_apart(names: Iterable[str]) -> None:
    """Host names do not differ by case."""
    seen = set[str]()
    for name in names:
        if len(name) > LONGEST_NAME:
            raise InputError(
                about("name", f"{shown(name)} is longer than the {LONGEST_NAME} characters of a host name")
            )
        if name.lower() in seen:
            raise InputError(
                about(
                    "name",
                    f"two devices would be named {name}. Give each role a pattern of its own, "
                    "with {number}, or with {rack} and {in_rack}",
                )
            )
        seen.add(name.lower())
