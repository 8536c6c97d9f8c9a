"""The form's words for the scenario's keys, and messages put in those words."""

import html
import re
from functools import cache
from typing import get_origin
from urllib.parse import quote

from markupsafe import Markup, escape

from planner.inputs.scenario.file import KEYS
from planner.inputs.scenario.networks import NetworkSettings
from planner.key_names import words

# The few that matter, in the order of the form.
FIRST = (
    *("name", "cluster.gpus", "cluster.system", "cluster.bandwidth_per_gpu", "limits.network_power", "objective"),
    *("fabric.technologies", "limits.switch_vendors", "prices", "baseline"),
)
SECTIONS = {
    "cluster": "Cluster, growth and blocks",
    "fabric": "Back-end fabric",
    "limits": "Limits",
    "networks": "Other networks",
    "site": "Hall and racks",
    "standing": "A fabric that stands",
    "purchasing": "Purchasing",
    "finance": "Finance",
    "workload": "Workload",
    "performance": "Network performance",
    "sites": "Several sites",
    "scale_across": "Links between sites",
}
# Any other key is called by its own last steps.
_LABELS = {
    "name": "Name of the option",
    "objective": "Minimise",
    "prices": "Quotes",
    "baseline": "Approved plan",
    "cluster.gpus": "GPUs",
    "cluster.system": "GPU system",
    "fabric.technologies": "Back-end technologies",
    "fabric.vendors": "Back-end switch makers",
    "fabric.include": "Also let compete",
    "fabric.manager": "Fabric manager",
    "fabric.media": "Cables and optics",
    "fabric.optics": "Switch optics",
    "fabric.redundant": "Survive any one switch",
    "fabric.mix_vendors": "Mix makers between tiers",
    "fabric.support": "Level of support",
    "limits.network_power": "Power budget",
    "limits.capex": "Capex budget",
    "limits.cluster_capex": "Budget with the GPU systems",
    "limits.switch_vendors": "Switch makers",
    "limits.supplier_share": "Cap on one supplier's share",
    "limits.lead_time": "Longest lead time",
    "limits.suppliers": "Most suppliers",
    "purchasing.optics": "Whose optics",
    "purchasing.owned": "Parts already owned",
    "purchasing.quoted_only": "Quoted parts only",
    "purchasing.suppliers": "Suppliers' terms",
    "site.floor": "Floor sheet",
    "standing.files": "Dump, then inventories",
    "standing.switch": "Model of standing switches",
    "standing.speed": "Speed of standing links",
    "workload.kind": "Kind of workload",
}
_DOTTED = r"(?:[a-z_]+(?:\.[a-z][a-z_-]*)+|prices|sites|networks|standing|objective|workload)"
# In brackets, as messages give a key after its words, or bare where it has a dot.
_KEY = re.compile(rf"\(({_DOTTED})(: [\w-]+)?\)|(?<![\w./-])([a-z_]+(?:\.[a-z][a-z_-]*)+)(?![\w/=.]\w|[\w/=])")


# An entry of a setting that holds one for each part or supplier.
_ENTRY = re.compile(r"\(([a-z_]+\.[a-z_]+)\.([\w.-]+: [^()]+)\)")
# What messages say of the command line, and what that is in the page.
_IN_THE_PAGE = {
    r"--[a-z-]+ \((limits\.\w+)\)": r"\1",
    r"\. This is --[a-z-]+": "",
    r"with --catalog, not --prices": "under Catalog",
    r"with --catalog|\(--catalog\)": "under Catalog",
    r"with --prices|\(--prices\)": "under Quotes",
    r"\(--matches\)": "under Quotes",
    r"--time-limit": "the time limit",
    r"repeat --system": "tick several systems",
    r"with --port-names": "under Name ports as",
    r"--whole": "Ticking what is quoted already",
    r"--rivals": "The rival designs",
    r"--by supplier": "By supplier",
    r"--format rfq": "a request for quotation",
    r"(?<![\w-])--(?:vary|names?|phase|port-names): ": "",
    r"--format (\S+): ": r"The \1 export: ",
    r"\S+planner new --floor\S+ writes one": "this page has one to download",
    r"\S+planner new --excel\S+ writes a template": "this page has a template",
    r"\S+planner export --format moves\S+": "The export Moves",
    r"\S+planner quotes\S+ with --matches helps to match them": "upload it under Quotes to match its lines",
}


def label_of(key: str) -> str:
    section, *steps = key.split(".")
    if key in _LABELS or not steps:
        return _LABELS.get(key) or SECTIONS.get(key, key)
    text = ": ".join(map(words, steps[1:] if section == "networks" and steps[1:] else steps))
    return text[0].upper() + text[1:]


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
        label = html.escape(label_of(key))
        named = (
            f'<a href="{html.escape(form_url)}?at={quote(key)}#{quote(key)}">{label}</a>'
            if form_url
            else f"<i>{label}</i>"
        )
        return f"({named}{found[2] or ''})" if found[1] else named

    for flag, in_the_page in _IN_THE_PAGE.items() if "--" in text else ():
        text = re.sub(flag, in_the_page, text)
    return _KEY.sub(
        link, _ENTRY.sub(lambda found: f"({found[1]}, {found[2]})" if _holds_entries(found[1]) else found[0], text)
    )


def in_words(message: str, form_url: str = "") -> Markup:
    return Markup(linked(str(escape(message)), form_url))


def typed(value: object) -> str:
    """A setting's value, in few words."""
    if isinstance(value, list):
        return "; ".join(map(typed, value))
    if isinstance(value, dict):
        return ", ".join(f"{key} {typed(each)}" for key, each in value.items()) or "on"
    return "not set" if value is None else str(value)
