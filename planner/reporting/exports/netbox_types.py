"""NetBox's words for the kinds of port, cable and device."""

# The catalog does not give the category of twisted pair, so that has no type.
CABLE_TYPES = {
    "dac": "dac-passive",
    "acc": "dac-active",
    "aec": "dac-active",
    "aoc": "aoc",
    "multimode": "mmf",
    "single-mode": "smf",
}
ROLE_COLOURS = {
    "node": "4caf50",
    "host": "009688",
    "adapter": "8bc34a",
    "switch": "03a9f4",
    "leaf": "2196f3",
    "spine": "3f51b5",
    "core": "9c27b0",
    "manager": "ff9800",
    "enclosure": "9e9e9e",
    "border": "f44336",
    "switch-tray": "00bcd4",
    "power-shelf": "795548",
    "pdu": "607d8b",
}
_ETHERNET_TYPES = {
    ("RJ45", 1): "1000base-t",
    ("SFP", 1): "1000base-x-sfp",
    ("QSFP28", 100): "100gbase-x-qsfp28",
    ("QSFP56", 200): "200gbase-x-qsfp56",
    ("QSFP112", 400): "400gbase-x-qsfp112",
    ("QSFP-DD", 200): "200gbase-x-qsfpdd",
    ("QSFP-DD", 400): "400gbase-x-qsfpdd",
    ("QSFP-DD", 800): "800gbase-x-qsfpdd",
    ("OSFP-finned", 400): "400gbase-x-osfp",
    ("OSFP-finned", 800): "800gbase-x-osfp",
    ("OSFP-finned", 1600): "1.6tbase-x-osfp1600",
    ("OSFP-flat", 400): "400gbase-x-osfp-rhs",
    ("OSFP-flat", 800): "800gbase-x-osfp",
    ("OSFP-flat", 1600): "1.6tbase-x-osfp1600-rhs",
}
# By the rate of a lane, at any width: the interface's speed tells a whole port from a half.
_INFINIBAND_TYPES = {50: "infiniband-hdr", 100: "infiniband-ndr", 200: "infiniband-xdr"}


def interface_type(protocol: str, form_factor: str, gbps: int, lane_gbps: int | None) -> str:
    if protocol == "infiniband":
        return _INFINIBAND_TYPES.get(lane_gbps or 0, "other")
    return _ETHERNET_TYPES.get((form_factor, gbps), "other")
