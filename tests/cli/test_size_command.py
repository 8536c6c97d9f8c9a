import json

import openpyxl
import pytest

import planner

SMALL = "--system", "dgx-h100", "--set", "fabric.switches=qm9700", "--set", "fabric.media=multimode"


def test_its_json_is_a_saved_plan_and_every_report_tells_the_size(cli, tmp_path):
    code, printed, _ = cli("size", "--site-power", "200kW", "--budget", "9M", *SMALL, "--system", "dgx-b200", "--json")
    plan, folder = json.loads(printed), tmp_path / "reports" / "largest-cluster"
    sizing = plan["sizing"]
    assert (code, plan["status"], plan["design"]["gpus"]) == (0, "optimal", sizing["gpus"])
    assert [each["system"] for each in sizing["systems"]] == ["dgx-h100", "dgx-b200"]
    assert "gpus-replaced" not in printed
    assert planner.load_plan(folder / "plan.json").sizing.gpus == sizing["gpus"]
    said = f"{sizing['gpus']} GPUs in {sizing['gpus'] // 8} nodes, set by"
    assert said in (folder / "report.html").read_text(encoding="utf-8")
    book = openpyxl.load_workbook(folder / "plan.xlsx")
    assert said in str(list(book["Size"].values))
    assert f"{sizing['gpus']} GPUs" in str(list(book["Summary"].values))


def test_a_given_count_is_replaced_with_a_word(cli, tmp_path):
    (tmp_path / "lab.yaml").write_text("cluster: {gpus: 4096}\nlimits: {site_power: 15 kW}")
    code, printed, _ = cli("size", "lab.yaml", "--system", "dgx-h100")
    assert code == 0 and "8 GPUs in 1 node" in printed and "of 4,096 was replaced" in printed


def test_not_even_one_node_fits(cli, tmp_path):
    code, printed, _ = cli("size", "--site-power", "5kW", "--system", "dgx-h100")
    assert code == 3 and "Not even one node" in printed and "13.3 kW" in printed
    assert not (tmp_path / "reports").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((), "nothing limits the size"),
        (("--site-power", "plenty"), "--site-power: limits.site_power"),
        (("--budget", "EUR 4M"), "finance.currency"),
        (("--budget", "4M", "--system", "dgx-h100", "--system", "dgx-h1000"), "no system 'dgx-h1000'"),
        (("--budget", "4M", "--set", "standing=fabric.txt"), "fabric.txt"),
        (
            ("--budget", "4M", "--set", "cluster.blocks=[{system: dgx-h100, gpus: 8}]"),
            "cluster.blocks: cannot be sized",
        ),
        (
            ("--budget", "4M", "--set", "cluster.phases=[{gpus: 8, year: 0}, {gpus: 16, year: 1}]"),
            "phases: cannot be sized",
        ),
        *(
            (
                ("--set", f"sites={sites}", "--set", "scale_across={distance: 1km, bandwidth_per_gpu: 10}"),
                "sites: cannot be sized",
            )
            for sites in ("[{name: a}, {name: b}]", "[{name: a, gpus: 8}, {name: b, gpus: 8}]")
        ),
    ],
)
def test_bad_input(cli, arguments, said):
    code, _, errors = cli("size", *arguments)
    assert code == 2 and said in errors
