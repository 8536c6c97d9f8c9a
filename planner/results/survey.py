"""What a survey says of a standing fabric: the keys of ``survey.json``."""

import json
from typing import Any

from pydantic import Field, SkipValidation

from planner.inputs.dumps.dump import Dump
from planner.inputs.fields import Frozen
from planner.results.plan import Finding

SURVEY_FORMAT = 1


class SurveyFinding(Finding):
    """The message names the first few of its ``subjects``, which are links, devices or rows."""

    subjects: tuple[str, ...]


class SurveyedSwitch(Frozen):
    """Planes, groups and rails count from 1. Ports are at its usual speed, and unknown without a count or a model."""

    key: str
    name: str
    tier: str
    # A catalog id or, for a switch that the catalog lacks, what the dump says.
    model: str
    plane: int
    group: int | None
    rail: int | None
    rack: str
    host_links: int
    # The links to switches of a lower tier, of a higher one, and of its own or of none.
    downlinks: int
    uplinks: int
    other_links: int
    missing_links: int
    unlinked_ports: int | None
    # Less those that missing links and absent leaves would take.
    free_ports: int | None
    oversubscription: float | None


class SurveyedTier(Frozen):
    """One tier of a surveyed fabric.

    Its ``downlinks`` include those to hosts. Its ports are those of the switches whose ports are known.
    """

    tier: str
    switches: int
    models: dict[str, int]
    downlinks: int
    uplinks: int
    unlinked_ports: int | None
    free_ports: int | None
    oversubscription: float | None
    worst_oversubscription: float | None


class SurveyedGroup(Frozen):
    """One group of a surveyed fabric. Its leaves are keys, in the order of their rails. An absent leaf is ``None``."""

    plane: int
    leaves: tuple[str | None, ...]
    nodes: int


class SurveyedHost(Frozen):
    name: str
    is_node: bool
    links: int
    switches: tuple[str, ...]


class Survey(Frozen):
    format: int = SURVEY_FORMAT
    file: str
    dump_format: str
    switches: int
    leaves: int
    spines: int
    cores: int
    other_switches: int
    hosts: int
    adapters: int
    host_links: int
    switch_links: int
    # The hosts that are wired like GPU nodes.
    nodes: int
    planes: int
    rails: int
    models: dict[str, int]
    # The links at each speed in Gb/s, where the dump tells it.
    speeds: dict[int, int]
    free_ports: int | None
    # The ratio over all leaves together.
    oversubscription: float | None
    tiers: tuple[SurveyedTier, ...]
    findings: tuple[SurveyFinding, ...]
    groups: tuple[SurveyedGroup, ...]
    switch_list: tuple[SurveyedSwitch, ...]
    host_list: tuple[SurveyedHost, ...]
    # A networkx graph of the switches, by key.
    graph: Any = Field(exclude=True, repr=False)
    dump: SkipValidation[Dump] = Field(exclude=True, repr=False)

    def to_json(self) -> str:
        return json.dumps(self.model_dump(mode="json"), indent=2) + "\n"
