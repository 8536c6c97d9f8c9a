"""How the page names a setting in a message: by its title, with a link to its field."""

import html
import re
from collections.abc import Mapping
from functools import cache
from typing import get_origin
from urllib.parse import quote

from markupsafe import Markup, escape

from planner import phrases
from planner.inputs.scenario.file import KEYS
from planner.inputs.scenario.networks import NetworkSettings
from planner.key_names import title, with_its_title

_DOTTED = r"(?:[a-z_]+(?:\.[a-z][a-z_-]*)+|prices|sites|networks|standing|objective|workload)"
# In brackets, as messages give a key after its words, or bare where it has a dot.
_KEY = re.compile(rf"\(({_DOTTED})(: [\w-]+)?\)|(?<![\w./-])([a-z_]+(?:\.[a-z][a-z_-]*)+)(?![\w/=.]\w|[\w/=])")


# An entry of a setting that holds one for each part or supplier.
_ENTRY = re.compile(r"\(([a-z_]+\.[a-z_]+)\.([\w.-]+: [^()]+)\)")


@cache
def _settings() -> frozenset[str]:
    """With their sections."""
    return frozenset(".".join(key.split(".")[:depth]) for key in KEYS for depth in (1, 2, 3))


def is_setting(key: str) -> bool:
    section, *steps = key.split(".")
    return key in _settings() or (
        section == "networks" and len(steps) < 3 and {*steps[1:]} <= NetworkSettings.model_fields.keys()
    )


def _holds_entries(key: str) -> bool:
    return get_origin(KEYS.get(key)) is dict


def linked(text: str, form_url: str) -> str:
    """Of escaped text. Each key becomes its field's label, with a link to it."""

    def link(found: re.Match[str]) -> str:
        if not is_setting(key := found[1] or found[3]):
            return found[0]
        label = html.escape(title(key))
        named = (
            f'<a href="{html.escape(form_url)}?at={quote(key)}#{quote(key)}">{label}</a>'
            if form_url
            else f"<i>{label}</i>"
        )
        return f"({named}{found[2] or ''})" if found[1] else named

    return _KEY.sub(
        link, _ENTRY.sub(lambda found: f"({found[1]}, {found[2]})" if _holds_entries(found[1]) else found[0], text)
    )


def in_words(message: str, form_url: str = "") -> Markup:
    return Markup(linked(str(escape(with_its_title(message))), form_url))


def typed(value: object) -> str:
    """A setting's value, in few words."""
    if isinstance(value, list):
        return "; ".join(map(typed, value))
    if isinstance(value, dict):
        return ", ".join(f"{key} {typed(each)}" for key, each in value.items()) or "on"
    return "not set" if value is None else str(value)


def as_settings(settings: Mapping[str, object]) -> str:
    """Settings by their titles, each with its value."""
    return phrases.series(
        f"{title(key)} to {'its default' if value is None else typed(value)}" for key, value in settings.items()
    )
