"""The forms that a plan is exported in."""

from typing import Literal

Format = Literal[
    "links", "netbox", "slurm", "slurm-block", "dot", "p2p", "labels", "pull-list", "moves", "rfq", "orders"
]
