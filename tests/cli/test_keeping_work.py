"""No command loses a file that a user made or edited, or the files of another kind of run."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest

from planner.errors import InputError
from planner.reporting.manifest import MANIFEST
from planner.reporting.output import text_writer
from planner.reporting.replacing import FileReplacement, OutputSet
from planner.resources import data_folder

SMALL = "--gpus", "64", "--set", "fabric.switches=qm9700"
QUOTE = data_folder("scenarios") / "quotes" / "distributor-c.csv"
BOM = data_folder("scenarios") / "boms" / "reseller-d.csv"


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != MANIFEST}


def write(folder, kind, **texts):
    replacement = FileReplacement(OutputSet(kind, folder))
    replacement.write((folder / name, text_writer(text)) for name, text in texts.items())
    return replacement


def test_an_edited_workbook_and_bom_are_kept_and_json_stays_clean(cli):
    cli("plan", *SMALL, "--out", "out")
    book = openpyxl.load_workbook("out/plan.xlsx")
    book.create_sheet("Mine")
    book.save("out/plan.xlsx")
    with Path("out/bom.csv").open("a") as file:
        file.write("my own line\n")
    before = contents()

    code, printed, told = cli("plan", *SMALL, "--set", "finance.years=3", "--out", "out", "--json")

    after = contents()
    assert (code, json.loads(printed)) == (0, json.loads(after["plan.json"]))
    assert after.keys() - before.keys() == {"plan.kept-1.xlsx", "bom.kept-1.csv"}
    assert (after["plan.kept-1.xlsx"], after["bom.kept-1.csv"]) == (before["plan.xlsx"], before["bom.csv"])
    assert b"my own line" not in after["bom.csv"]
    assert "as bom.kept-1.csv, because it was changed" in told
    assert "as plan.kept-1.xlsx, because it was changed" in told


@pytest.mark.parametrize(
    "command",
    [
        ["compare", "--gpus", "64", "--set", "fabric.switches=qm9700,sn5610", "--by", "technology", "--no-break-even"],
        ["survey", "out/plan.json"],
        ["audit", BOM, "--gpus", "1024", "--system", "dgx-h100"],
    ],
    ids=lambda command: command[0],
)
@pytest.mark.slow(but=["compare", "survey"])
def test_another_kind_of_run_leaves_the_whole_plan(cli, command):
    cli("plan", *SMALL, "--out", "out")
    plan = contents()
    code, _, told = cli(*command, "--out", "out")
    after = contents()
    assert (code, after["report.plan.html"]) == (0, plan["report.html"])
    assert (after["bom.csv"], after["plan.xlsx"]) == (plan["bom.csv"], plan["plan.xlsx"])
    assert after["plan.plan.json" if command[0] == "audit" else "plan.json"] == plan["plan.json"]
    assert "as report.plan.html, because it belongs to the plan" in told


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("bom.csv", ["plan", *SMALL, "--out", "out"]),
        ("model.lp", ["plan", *SMALL, "--out", "elsewhere", "--write-model", "out/model.lp"]),
        ("report.html", ["size", "--site-power", "100kW", "--set", "fabric.switches=qm9700", "--out", "out"]),
        ("sweep.csv", ["sweep", *SMALL, "--vary", "finance.years=3", "--out", "out"]),
        ("links.csv", ["export", "first/plan.json", "--format", "links", "--out", "out/links.csv"]),
        ("1-sites-00001.csv", ["export", "first/plan.json", "--format", "netbox", "--out", "out"]),
        ("read.xlsx", ["quotes", QUOTE, "--out", "out/read.xlsx"]),
        ("keys.json", ["new", "--schema", "out/keys.json"]),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_every_command_keeps_a_users_file_once(cli, name, command):
    if command[0] == "export":
        cli("plan", *SMALL, "--out", "first")
    assert cli(*command)[0] == 0
    own = Path("out", name)
    mine = own.read_bytes() + b"\nmine"
    own.write_bytes(mine)
    kept = f"{own.stem}.kept-1{own.suffix}"

    code, _, told = cli(*command)
    assert (code, contents()[kept]) == (0, mine)
    assert f"as {kept}" in told

    before = contents()
    code, _, told = cli(*command)
    assert (code, contents().keys(), contents()[kept]) == (0, before.keys(), mine)
    assert "Kept" not in told


@pytest.mark.parametrize("command", [["new"], ["new", "--excel"], ["new", "--floor"], ["catalog", "export", "--out"]])
def test_a_template_is_never_written_over_a_file(cli, command):
    Path("mine.xlsx").write_text("mine")
    assert cli(*command, "mine.xlsx")[0] == 2
    assert contents(".") == {"mine.xlsx": b"mine"}


def test_matches_are_added_to_in_place(cli):
    Path("matches.csv").write_text("Supplier,Quoted As,Catalog ID\nAcme,X1,qm9700\n")
    assert cli("quotes", QUOTE, "--matches", "matches.csv")[0] == 0
    assert contents(".").keys() == {"matches.csv"}
    assert "Acme,X1,qm9700" in Path("matches.csv").read_text()


def test_an_export_does_not_overwrite_a_file_of_the_plan(cli):
    cli("plan", *SMALL, "--out", "out")
    bom = contents()["bom.csv"]
    assert cli("export", "out/plan.json", "--format", "links", "--out", "out/bom.csv")[0] == 0
    assert contents()["bom.plan.csv"] == bom


@pytest.mark.parametrize("manifest", [None, b"", b'{"files": {"bom.csv": 1}}', b"\xff\x00", b'{"format": 2}'])
def test_without_a_sound_manifest_every_file_counts_as_the_users(cli, manifest):
    cli("plan", *SMALL, "--out", "out")
    shutil.copy("out/bom.csv", "out/bom-phase-2.csv")
    Path("out", MANIFEST).unlink()
    if manifest is not None:
        Path("out", MANIFEST).write_bytes(manifest)
    before = contents()
    other = "plan", "--gpus", "8", "--set", "fabric.switches=qm9700", "--out", "out"

    code, _, told = cli(*other)
    assert code == 0
    assert set(before.values()) <= set(contents().values())
    assert ("could not be read" in told) == (manifest is not None)
    assert "not from this run: bom-phase-2.csv" in told
    assert "Kept" not in cli(*other)[2]


def test_each_edit_gets_a_name_of_its_own(tmp_path):
    for edit in ("first", "second"):
        (tmp_path / "a").write_text(edit)
        write(tmp_path, "plan", a="new")
    assert contents(tmp_path) == {"a": b"new", "a.kept-1": b"first", "a.kept-2": b"second"}


def test_an_edited_file_that_the_run_no_longer_writes_stays(tmp_path):
    write(tmp_path, "plan", a="old", b="old", c="old")
    (tmp_path / "b").write_text("edited")
    assert write(tmp_path, "plan", a="new").removed == [tmp_path / "c"]
    assert contents(tmp_path) == {"a": b"new", "b": b"edited"}


def test_a_file_that_already_has_the_new_contents_is_not_copied(tmp_path):
    (tmp_path / "a").write_text("same")
    assert write(tmp_path, "plan", a="same").kept == []


def test_a_folder_that_is_moved_still_knows_its_files(tmp_path):
    write(tmp_path / "here", "plan", a="old", b="old")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    write(moved, "plan", a="new")
    assert contents(moved) == {"a": b"new"}


def test_a_manifest_removes_nothing_outside_its_folder(tmp_path):
    folder = tmp_path / "out"
    write(folder, "plan", a="old")
    (tmp_path / "a").write_text("old")
    (folder / MANIFEST).write_text((folder / MANIFEST).read_text().replace('"a"', '"../a"'))
    write(folder, "plan", b="new")
    assert (tmp_path / "a").read_text() == "old"


# Two files and the manifest are moved aside, and then those, and the kept copy, are placed.
@pytest.mark.parametrize("failing", range(7))
def test_a_failed_write_renames_nothing_and_leaves_the_manifest(tmp_path, monkeypatch, failing):
    write(tmp_path, "plan", a="old", b="old")
    (tmp_path / "a").write_text("edited")
    before = contents(tmp_path), (tmp_path / MANIFEST).read_bytes()
    replace = Path.replace
    steps = []

    def fail_after_one(path, target):
        steps.append(replace(path, target))
        if len(steps) == failing + 1:
            raise OSError("disk full")

    monkeypatch.setattr(Path, "replace", fail_after_one)
    with pytest.raises(InputError, match="disk full"):
        write(tmp_path, "plan", a="new", b="new")
    assert (contents(tmp_path), (tmp_path / MANIFEST).read_bytes()) == before
