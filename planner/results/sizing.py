"""What a plan of the largest size says about that size."""

from typing import Literal

from planner.inputs.fields import Frozen

# Only saved plans have a "last-resort".
NetworkChoice = Literal["unconstrained", "least-power", "optics", "technology", "last-resort"]


class Headroom(Frozen):
    """One limit. ``next_needs`` is the least that one more node or rack would use, whatever it used of the others."""

    key: str
    unit: Literal["watts", "money", "positions"]
    limit: float
    used: float
    left: float
    next_needs: float | None = None
    # Whether it keeps out one more node or rack, alone or together with the others that bind.
    binds: bool = False


class OtherNetwork(Frozen):
    """The largest cluster on another kind of network. Unless it is ``proven``, a larger one may fit."""

    kind: NetworkChoice
    label: str
    # 0 if none was found.
    gpus: int
    more_gpus: int
    proven: bool
    note: str = ""


class SystemSize(Frozen):
    """The largest cluster of one system, with the totals of its best plan."""

    system: str
    name: str
    gpus: int
    proven: bool
    site_power_w: float | None = None
    cluster_capex: float | None = None
    # Its back end, or why it has no plan.
    note: str = ""


class Sizing(Frozen):
    # The whole cluster afterwards, and those of its GPUs that exist already.
    gpus: int
    existing_gpus: int = 0
    # What is sold, and its GPUs.
    unit: Literal["node", "rack"]
    gpus_per_unit: int
    # The most that the limits would allow if the networks took nothing.
    ceiling_gpus: int
    # Every larger size is ruled out. It equals ``gpus`` if that is ``proven`` the largest.
    bound_gpus: int
    proven: bool
    # Where that is not proven: the sizes above ``gpus`` are ruled out up to this one.
    ruled_out_gpus: int | None = None
    limits: tuple[Headroom, ...] = ()
    # Why one more unit does not fit, where the figures of ``limits`` do not tell.
    obstacles: tuple[str, ...] = ()
    networks: tuple[OtherNetwork, ...] = ()
    # The plan's own comes first. Empty if no other was asked for.
    systems: tuple[SystemSize, ...] = ()
