"""Settings that the planner proposes, as data beside its words, so that a front end can apply them."""

from collections.abc import Iterable, Iterator, Mapping

from pydantic import BaseModel

from planner.inputs.scenario.schema import Scenario
from planner.results.design import Design
from planner.results.plan import WORTH_A_QUOTE, Remedy, Settings

# These kinds of alternative answer a scenario with other settings. The rest also need what no setting says.
_BY_SETTINGS = "objective", "cabling", "redundant", "manager", "support", "unconfirmed", "idle", "late", WORTH_A_QUOTE
_QUOTED_ONLY = "purchasing.quoted_only"


class Advice(str):
    """A reason why there is no plan, with the settings that remove it."""

    settings: Settings


def advice(reason: str, settings: Mapping[str, object]) -> Advice:
    advised = Advice(reason)
    advised.settings = _as_typed(settings)
    return advised


def remedies_in(reasons: Iterable[str]) -> tuple[Remedy, ...]:
    return tuple(
        Remedy(reason=str(reason), settings=reason.settings) for reason in reasons if isinstance(reason, Advice)
    )


def _as_typed(settings: Mapping[str, object]) -> Settings:
    return {key: _typed(value) for key, value in settings.items()}


def _typed(value: object) -> str | list[str] | None:
    if isinstance(value, tuple | list):
        return [str(item) for item in value] or None
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.12g}"
    return None if value is None else str(value)


def _differences(old: BaseModel, new: BaseModel, section: str = "") -> Iterator[tuple[str, object]]:
    for name, value in new:
        before = getattr(old, name)
        if value == before:
            continue
        if isinstance(value, BaseModel) and isinstance(before, BaseModel):
            yield from _differences(before, value, f"{section}{name}.")
        else:
            yield section + name, value


def settings_to_adopt(kind: str, design: Design, asked: Scenario, varied: Scenario, is_unquoted: bool) -> Settings:
    """The settings that make an alternative the plan. There are none for a kind that settings cannot ask for."""
    pins: dict[str, dict[str, object]] = {
        "technology": {"fabric.technologies": [design.technology]},
        "optics": {"fabric.technologies": [design.technology], "fabric.optics": [design.optics]},
        "tiers": {"fabric.tiers": design.tiers},
    }
    if kind not in pins and kind not in _BY_SETTINGS:
        return {}
    settings = dict(_differences(asked, varied)) | pins.get(kind, {})
    settings.pop(_QUOTED_ONLY, None)
    if is_unquoted:
        settings[_QUOTED_ONLY] = False
    return _as_typed(settings)
