"""What a heading of a cabling sheet speaks of, and of which end."""

import re
from functools import lru_cache
from typing import NamedTuple

from planner.inputs.dumps.cable_rows import CableRow
from planner.inputs.fields import squeezed

ENDS = CableRow._fields[:4]
OF_AN_END = "device", "port", "rack", "model", "module", "type", "site"


class Heading(NamedTuple):
    """``side`` is a, b or blank. ``topic`` is blank if no word is known, and ``other`` for what is not read."""

    side: str
    topic: str
    # Whether it is spelled as the planner or NetBox does, which leaves no doubt.
    is_exact: bool = False

    @property
    def field(self) -> str:
        return f"{self.side}_{self.topic}" if self.side else self.topic


_OF_NETBOX = {"side_{}_device": "device", "device {}": "device", "side {}": "device"}
_OF_NETBOX |= {"side_{}_name": "port", "termination {}": "port"}
_EXACT = (
    {name: Heading(name[0], name[2:], True) if name[1] == "_" else Heading("", name, True) for name in CableRow._fields}
    | {text.format(side): Heading(side, topic, True) for text, topic in _OF_NETBOX.items() for side in "ab"}
    | {"source ref": Heading("", "other"), "length unit": Heading("", "length_unit")}
)
_BY_SPELLING = {squeezed(text): heading for text, heading in _EXACT.items()}
# The first that fits counts: End A is side a, and EndPort side b.
_SIDES = (
    ("a", "a|from|src|source|start|local|near|origin|left"),
    ("b", "b|z|to|dst|dest|destination|target|remote|far|peer|neighbou?r|right"),
    ("a", "1"),
    ("b", "2|end"),
)
# The first that fits counts: a Switch Port is a port, and a Port Speed a speed.
_TOPICS = {
    "other": "panel|patch|pp|odf|via|trunk|shuffle|cage|connector|u|ru|position|elevation|ip|mac|guid|address|serial|sn"
    "|vlan|mode|colou?r|notes?|comments?|date|route|channel|loss|row|room|location|tenant|tags?|profile|count|qty",
    "rack": "racks?|cabinet",
    "site": "site",
    "module": "module|transceiver|optics?",
    "length_m": "length|len",
    "gbps": "speed|gbps|bandwidth|rate",
    "status": "status|state|installed",
    "type": "type|role|kind|media|protocol|purpose|function|fabric|network|usage",
    "cable_label": "label|cable (id|no|number)",
    "cable": "cable|part|pn|sku",
    "model": "model",
    "description": "description|descr",
    "port": "ports?|interface|intf|iface|if|ifname|termination|nic|hca|adapter",
    "device": "device|node|host|hostname|name|switch|server|leaf|spine|core|system|equipment|tor",
}
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")


def words_of(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


@lru_cache(maxsize=1024)
def heading_of(text: str) -> Heading:
    if exact := _BY_SPELLING.get(squeezed(text)):
        return exact
    words = " ".join(words_of(text))
    side = next((side for side, pattern in _SIDES if re.search(rf"\b({pattern})\b", words)), "")
    topic = next((topic for topic, pattern in _TOPICS.items() if re.search(rf"\b({pattern})\b", words)), "")
    return Heading(side, topic)
