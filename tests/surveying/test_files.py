"""Dumps as operators save them, and files that are no dump."""

import gzip
import json
import random
import re
from functools import partial

import pytest

import planner
from planner.inputs.dumps import files
from tests import dumps

FABRIC = dumps.two_tiers(rails=(2, 2), nodes=3, spines=2)
TEXTS = {
    "ibnetdiscover": dumps.write_ibnetdiscover,
    "ibnetdiscover-p": dumps.write_ports,
    "iblinkinfo": dumps.write_iblinkinfo,
    "iblinkinfo-l": partial(dumps.write_iblinkinfo, one_a_line=True),
    "ibdiagnet": dumps.write_ibdiagnet,
}
WRITERS = TEXTS | {"ufm-json": dumps.write_ufm, "netq-json": dumps.write_netq}
TOTALS = 4, 2, 6, 12, 16
SAVED = {
    "gzipped": lambda text: gzip.compress(text.encode()),
    "by PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "from a terminal": lambda text: f"[root@ufm ~]# run\nibwarn: [7] mad_rpc failed\n{text}[1]+ Done\n$ ".replace(
        "\t", ""
    ).encode(),
    "twice": lambda text: (text * 2).encode(),
    "with no LIDs": lambda text: re.sub(r"lid \d+", "lid 0", re.sub(r"\d+(?= +\d+\[  \])", "0", text)).encode(),
}


def totals(path):
    survey = planner.survey(path)
    return survey.leaves, survey.spines, survey.hosts, survey.host_links, survey.switch_links


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", TEXTS)
def test_a_dump_reads_the_same_however_it_was_saved(name, way, tmp_path):
    path = TEXTS[name](FABRIC, tmp_path / "saved.csv")
    path.write_bytes(SAVED[way](path.read_text()))
    assert totals(path) == TOTALS


def test_chassis_headings_full_details_and_routers_change_nothing(tmp_path):
    path = dumps.write_ibnetdiscover(FABRIC, tmp_path / "dump")
    text = re.sub(r"(\[3\d\])", r"\1[ext 5]", path.read_text()).replace("4xNDR", "4xNDR s=4 w=2 v=4")
    router = '[50]\t"R-00000000000000aa"[1](aa)\t# "edge" lid 9 4xNDR\n'
    text = text.replace("lmc 0\n", f"lmc 0\n{router}", 1).replace("leaf1-1", 'rack #4 "top"')
    path.write_text(f"Chassis 1 (guid 0x1)\n\n# Spine Nodes\nNon-Chassis Nodes\n{text}")
    assert (totals(path), planner.survey(path).speeds) == (TOTALS, {400: 28})


def test_iblinkinfo_of_switches_only_still_has_the_hosts(tmp_path):
    path = dumps.write_iblinkinfo(FABRIC, tmp_path / "dump")
    path.write_text(re.sub(r"CA: .*\n.*\n", "", path.read_text()))
    assert totals(path) == TOTALS


def test_ufm_links_without_systems_are_a_finding(tmp_path):
    path = dumps.write_ufm(FABRIC, tmp_path / "links.json")
    systems = (tmp_path / "systems.json").rename(tmp_path / "other.json")
    assert planner.survey(systems, path).hosts == 6
    alone = planner.survey(path)
    assert (alone.leaves, alone.spines, alone.findings[0].code) == (4, 2, "unknown-systems")


@pytest.mark.parametrize("name", WRITERS)
def test_a_dump_that_is_cut_anywhere_is_refused_with_its_line_or_has_lost_nothing(name, tmp_path):
    path, chance, refused = WRITERS[name](FABRIC, tmp_path / "links"), random.Random(1), 0
    text = path.read_text()
    ends = [found.end() for found in re.finditer("\n", text)]
    for size in [*chance.sample(range(len(text)), 15), *chance.sample(ends[3:], 15)]:
        path.write_text(text[:size])
        try:
            assert totals(path) == TOTALS, size
        except planner.InputError as error:
            assert re.search(r"line \d+: .*cut short", str(error))
            refused += 1
    assert refused > 20


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1: is empty"),
        (b"\n\nDear Sir,\n", "line 3: is no dump"),
        (b'{"cluster": 1}', "line 1: is no dump"),
        (b"[" * 100_000, "line 1: is"),
        (b'[{"nodes": [], "links": [{"interfaces": [{"node": 1}, 2]}]}]', "is not the JSON that NetQ gives"),
        (b"a_device,a_port,b_device,b_port\n", "has no link"),
        (b"a_device,a_port,b_device,b_port,length_m\na,1,b,1,long\n", "row 2: 'long' is not a length"),
        (b"a_device,a_port,b_device,b_port,gbps\na,1,b,1,400\na,2,b", "row 3: .* cut short"),
        (gzip.compress(random.Random(1).randbytes(5000))[:-100], r"line \d+: the gzip file is cut short"),
        (gzip.compress(bytes(3_000_000)), "unpacks to more than 1 MB"),
        (bytes(1_000_001), "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_bad_input(content, message, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_DUMP_BYTES", 1_000_000)
    (tmp_path / "dump").write_bytes(content)
    code, _, errors = cli("survey", "dump")
    assert code == 2
    assert re.search(message, errors)


@pytest.mark.parametrize("line", [b"node17 kernel: a device, a port, cable plugged\n", b'{"level": "info"}\n'])
def test_a_long_log_is_refused_by_its_start(line, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "decode", lambda *_: pytest.fail("the whole log was decoded"))
    # Its end is missing, which only unpacking all of it would show.
    (tmp_path / "log.gz").write_bytes(gzip.compress(line * 300_000)[:-20])
    (tmp_path / "log").write_bytes(line * 70_000)
    for name in ("log.gz", "log"):
        with pytest.raises(planner.InputError, match="line 1: is no dump of a fabric"):
            files.read_file(tmp_path / name)


def test_a_long_list_of_cables_is_found_under_its_title(tmp_path):
    rows = "".join(f"{'node' * 50}{number};eth0;leaf{number // 32};swp{number % 32}\n" for number in range(6000))
    (tmp_path / "cables.csv").write_text(f"Hall 2\n\nDevice A;Termination A;Device B;Termination B\n{rows}")
    assert len(files.read_file(tmp_path / "cables.csv").rows) == 6000


def test_ibdiagnet_gives_speeds_and_models(tmp_path):
    survey = planner.survey(dumps.write_ibdiagnet(FABRIC, tmp_path / "ibdiagnet2.db_csv"))
    assert (survey.speeds, survey.models, survey.findings) == ({400: 28}, {"qm9700": 6}, ())


def test_a_port_whose_peer_does_not_answer_is_a_finding(tmp_path):
    path = dumps.write_iblinkinfo(FABRIC, tmp_path / "dump")
    path.write_text(
        re.sub(r"Down/ Polling\)==>.*", 'Initialize/ LinkUp)==>    "Port not available"', path.read_text(), count=1)
    )
    assert totals(path) == TOTALS
    assert [(each.code, len(each.subjects)) for each in planner.survey(path).findings] == [("far-end-unknown", 1)]


@pytest.mark.parametrize("is_turned", [False, True])
def test_ufm_tells_the_cards_of_one_system_apart_by_the_name_of_the_link(is_turned, tmp_path):
    systems = [{"guid": guid, "type": "switch", "system_name": f"leaf-{guid}"} for guid in ("a1", "a2")]
    systems += [{"guid": guid, "type": "host", "system_name": f"gpu-{guid}"} for guid in ("b0", "c0")]
    links = []
    for port, host in enumerate("bc", 1):
        for card, leaf in enumerate(("a1", "a2")):
            names = [f"{host}{card}_1", f"{leaf}_{port}"]
            ends = {"source_guid": f"{host}0", "source_port": "1", "destination_guid": leaf, "destination_port": port}
            links.append(ends | {"name": ":".join(names[::-1] if is_turned else names)})
    (tmp_path / "links.json").write_text(json.dumps(links))
    (tmp_path / "systems.json").write_text(json.dumps(systems))
    assert totals(tmp_path / "links.json") == (2, 0, 2, 4, 0)


def test_an_adapter_may_be_described_with_a_colon(tmp_path):
    path = dumps.write_ibnetdiscover(FABRIC, tmp_path / "dump")
    path.write_text(path.read_text().replace(" mlx5_", ":ibp24s"))
    assert totals(path) == TOTALS


def test_nodes_with_one_hostname_are_not_one_node(tmp_path):
    path = dumps.write_ports(FABRIC, tmp_path / "dump")
    text = path.read_text()
    path.write_text(re.sub(r"gpu\d-[12]", "ubuntu", text))
    survey = planner.survey(path)
    assert (survey.rails, [host.name for host in survey.host_list if host.is_node]) == (2, ["gpu1-3", "gpu2-3"])
    assert (survey.findings[0].code, survey.findings[0].subjects) == ("shared-hostnames", ("ubuntu (4 times)",))
    path.write_text(re.sub(r"mlx5_\d", "HCA-1", text))
    assert totals(path) == TOTALS
