from pathlib import Path

import pytest

from planner.errors import InputError
from planner.inputs.catalog.tables import load_catalog
from planner.inputs.scenario.file import changed, load_scenario, read_draft

LEAST = "cluster: {gpus: 64}\n"
CLEAN = """\
name: Café
cluster:
  gpus: 4,096
  bandwidth_per_gpu: 400 Gb/s
fabric:
  max_oversubscription: 2:1
  rail_optimized: NO
limits:
  network_power: 1.2 MW
  capex: $20M
finance:
  discount_rate: 8%
"""


def saved(folder: Path, text: str, encoding: str = "utf-8") -> Path:
    path = folder / "s.yaml"
    path.write_bytes(text.encode(encoding))
    return path


def problems(folder: Path, text: str) -> list[str]:
    with pytest.raises(InputError) as caught:
        read_draft(saved(folder, text)).validate(load_catalog())
    return [problem.replace(str(folder / "s.yaml"), "s.yaml") for problem in caught.value.problems]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((CLEAN, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace("  ", "\t"), "utf-8"),
        (CLEAN.replace("  ", "\t", 1), "utf-8"),
        (CLEAN.replace(" ", "\u00a0"), "utf-8"),
        (f"```yaml\n{CLEAN}```\n", "utf-8"),
    ],
)
def test_reads_a_scenario_however_it_was_saved(tmp_path: Path, text: str, encoding: str) -> None:
    scenario = load_scenario(saved(tmp_path, text, encoding))
    assert (scenario.name, scenario.cluster.gpus, scenario.cluster.bandwidth_per_gpu) == ("Café", 4096, 400)
    assert (scenario.fabric.max_oversubscription, scenario.fabric.rail_optimized) == (2, False)
    assert (scenario.limits.network_power, scenario.limits.capex, scenario.finance.discount_rate) == (1200, 20e6, 0.08)


def test_reports_every_error_with_its_line_and_key(tmp_path: Path) -> None:
    text = "cluster:\n  gpus: many\n  system: hgx-b20\nlimits:\n  netwrk_power: 3\n  capex: 1\n  capex: 2\npue: 1.2\n"
    assert sorted(problems(tmp_path, text)) == [
        "s.yaml, line 2: cluster.gpus: 'many' is not a number; write it like 4096",
        "s.yaml, line 3: cluster.system: the catalog has no system 'hgx-b20'; did you mean 'hgx-b200'?",
        "s.yaml, line 5: limits.netwrk_power: unknown key; did you mean 'network_power'?",
        "s.yaml, line 7: limits.capex: is repeated; it is also on line 6",
        "s.yaml, line 8: pue: unknown key; did you mean 'finance.pue'?",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cluster: {gpus: 2000001}", "must be at most 2,000,000"),
        ("name: x", "cluster.gpus: is required"),
        ("", "holds no scenario"),
        ("cluster:\n  gpus: [1\n", "line 3: is not valid YAML"),
        ('name: "\\UFFFFFFFF"', "is not valid YAML"),
        (LEAST + "#" * 1_000_000, "is larger than 1 MB"),
        (LEAST + "limits: {capex: '#DIV/0!'}", "'#DIV/0!' is not a number"),
        ("a: &a [*a]", "too deeply nested"),
        (LEAST + "objectiv:", "did you mean 'objective'?"),
        (LEAST + "objective: capx", "did you mean 'capex'?"),
        (LEAST + "fabric: {vendors: [Nvida]}", "did you mean 'NVIDIA'?"),
        (LEAST + "finance: {unit_prices: {qm9700: 1, QM9700: 2}}", "qm9700: is repeated"),
        (LEAST + "limits: {capex: €20M}", "is in EUR, but finance.currency is USD"),
        (LEAST + "limits: {capex: CAD $20M}", "is in CAD"),
        (LEAST + "limits: {capex: US$20M}\nfinance: {currency: CAD, exchange_rates: {USD: 1.4}}", "is in USD"),
    ],
    ids=lambda text: text[-60:],
)
def test_names_the_cause(tmp_path: Path, text: str, cause: str) -> None:
    [problem] = problems(tmp_path, text)
    assert cause in problem


def test_takes_the_largest_cluster_and_defaults_for_empty_keys(tmp_path: Path) -> None:
    scenario = load_scenario(saved(tmp_path, "cluster:\n  gpus: 2,000,000\n  system:\nlimits:\n"))
    assert (scenario.name, scenario.cluster.gpus, scenario.cluster.system) == ("s", 2_000_000, "hgx-b200")


def test_a_dollar_sign_is_the_plans_own_dollar(tmp_path: Path) -> None:
    text = LEAST + "limits: {capex: $20M}\nfinance: {currency: CAD, exchange_rates: {usd: 1.4}}"
    assert load_scenario(saved(tmp_path, text)).limits.capex == 20e6


def test_changes_only_the_given_keys(tmp_path: Path) -> None:
    scenario = changed(load_scenario(saved(tmp_path, CLEAN)), {"cluster.gpus": "512", "limits.capex": None})
    assert (scenario.cluster.gpus, scenario.limits.capex, scenario.limits.network_power) == (512, None, 1200)
