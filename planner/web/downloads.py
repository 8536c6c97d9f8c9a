"""The files that the page offers. Each is made when it is asked for."""

import shlex
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import yaml

from planner.reporting.excel.plan_workbook import write_plan_workbook
from planner.reporting.excel.rfq import write_rfq
from planner.reporting.output import Writer, text_writer
from planner.web.request import RequestedPlan

_SCENARIO_FILE = "scenario.yaml"


class Download(NamedTuple):
    label: str
    file_name: str
    write: Writer

    def content(self) -> bytes:
        with tempfile.TemporaryDirectory(prefix="planner-") as folder:
            path = Path(folder, self.file_name)
            self.write(path)
            return path.read_bytes()


def plan_downloads(requested: RequestedPlan) -> list[Download]:
    plan = requested.plan
    scenario = Download("Scenario", _SCENARIO_FILE, text_writer(scenario_text(requested)))
    if plan.status == "infeasible":
        return [scenario]
    return [
        Download("Workbook", "plan.xlsx", partial(write_plan_workbook, plan)),
        Download("Request for quotation", "rfq.xlsx", partial(write_rfq, plan, rivals=True)),
        scenario,
        Download("Plan as JSON", "plan.json", lambda path: text_writer(plan.to_json())(path)),
    ]


def scenario_text(requested: RequestedPlan) -> str:
    values = requested.asked.model_dump(mode="json", exclude_defaults=True)
    values["cluster"]["system"] = requested.asked.cluster.system
    # Left open, it would be the day of the next run, by when a quote may have expired.
    if order_date := requested.plan.scenario.purchasing.order_date:
        values.setdefault("purchasing", {})["order_date"] = order_date.isoformat()
    # A scenario has no key for catalogs.
    catalogs = "".join(f" --catalog {shlex.quote(name)}" for name in requested.catalogs)
    heading = f"# In a folder with any files that are named here: planner plan {_SCENARIO_FILE}{catalogs}\n"
    return heading + yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
