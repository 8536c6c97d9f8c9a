import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest

import planner
from planner.inputs.catalog.tables import SCHEMAS
from planner.inputs.fields import dotted_keys
from planner.inputs.scenario.schema import Scenario
from planner.optimise.milp import formulation
from planner.review.checks import CHECKS
from planner.review.sizing import SEVERITIES as OF_SIZES
from planner.surveying.findings import WORDINGS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def named_in(*pages):
    return set(
        re.findall(r"`([^`\n]+)`", "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages))
    )


def test_every_scenario_key_and_catalog_column_is_documented():
    assert set(dotted_keys(Scenario)) <= named_in("scenarios.md")
    assert {field for schema in SCHEMAS.values() for field in schema.model_fields} <= named_in("catalog.md")


def test_every_constraint_family_is_documented():
    families = set(re.findall(r"(?m)^ +(\w+)\((?:milp|block)\b", inspect.getsource(formulation.formulate)))
    assert len(families) >= 6
    assert families <= named_in("formulation.md")


def test_every_finding_is_documented_with_its_severity():
    page = (ROOT / "docs" / "findings.md").read_text(encoding="utf-8")
    documented = dict(re.findall(r"(?m)^\| `([\w-]+)` \| (\w+) \|", page))
    of_surveys = {code: wording.severity for code, wording in WORDINGS.items()}
    assert (
        documented
        == {code: severity for code, (severity, _) in CHECKS.items()} | {"saved": "warning"} | of_surveys | OF_SIZES
    )


def test_every_public_name_is_documented():
    assert set(planner.__all__) <= {word for name in named_in("json.md") for word in re.findall(r"^\w+", name)}


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links_in(page):
    return re.findall(r"""(?:\]\(|src=")(?!https?:)([^)"]+)""", prose_of(page))


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert [link for link in relative_links_in(page) if not resolves(link, page)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(relative_links_in(ROOT / "README.md"))


def test_the_pages_that_code_and_scenarios_name_exist():
    sources = [*(ROOT / "planner").rglob("*.py"), *(ROOT / "scenarios").rglob("*.yaml")]
    named = {page for source in sources for page in re.findall(r"docs/[\w-]+\.md", source.read_text(encoding="utf-8"))}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow(but=["README.md"])
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # workers take longer to start than these studies to solve
    text = page.read_text(encoding="utf-8")
    shutil.copytree(ROOT / "scenarios", tmp_path / "scenarios")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, {})
        elif language == "yaml":
            Path("example.yaml").write_text(
                block if "gpus:" in block or "phases:" in block else f"cluster: {{gpus: 64}}\n{block}"
            )
            planner.load_scenario("example.yaml")
        for command in re.findall(r"(?m)^planner (?!serve).*", block.replace("\\\n", " ")) if language == "sh" else ():
            code, _, errors = cli(*shlex.split(command, comments=True)[1:])
            assert code == 0, (command, errors)
