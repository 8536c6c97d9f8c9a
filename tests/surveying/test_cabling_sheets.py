"""Lists of cables as people keep them: in any layout, with panels, breakouts and cables that are no links."""

import csv
import random

import openpyxl
import pytest

import planner
from tests.dumps import ethernet_links, subjects, wiring

CATALOG = planner.load_catalog()
LINKS = ethernet_links()
DOWN, UP = LINKS[:8], LINKS[8:]
OWN = "a_device", "a_port", "b_device", "b_port"
NETBOX = "Device A", "Termination A", "Device B", "Termination B"


def written(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def workbook(path, sheets, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(list(row))
    book.save(path)
    return path


@pytest.fixture
def listed(tmp_path):
    return lambda *rows: planner.survey(written(tmp_path / "cables.csv", rows), catalog=CATALOG)


def check(survey, links=LINKS, **counts):
    """The survey has those links, and so many subjects in each finding."""
    assert wiring(survey) == wiring(links)
    assert (survey.leaves, survey.spines, survey.hosts, survey.rails) == (2, 2, 4, 2)
    assert {code.replace("-", "_"): len(own) for code, own in subjects(survey).items()} == counts


@pytest.mark.parametrize(
    "header",
    [
        "#StartDevice,StartPort,EndDevice,EndPort",
        "Source,Port,Destination,Port",
        "a_device,a_interface,z_device,z_interface",
        "A-Node Name,A-Port,Z-Node Name,Z-Port",
        "Device 1,Port 1,Device 2,Port 2",
        "End A,End A port,End B,End B port",
        "Von,Anschluss,Nach,Anschluss",
        "",
    ],
)
def test_the_ends_are_found_under_any_headings(header, listed):
    check(listed(header.split(","), *LINKS))


def test_the_sides_may_have_a_row_of_their_own(listed):
    rows = [("R1", a, near, "R2", b, far, "10") for a, near, b, far in LINKS]
    survey = listed(("From", "", "", "To"), ("Rack", "Name", "Port") * 2 + ("Length (ft)",), *rows)
    check(survey)
    assert {link.length_m for link in survey.dump.links} == {3.048}
    assert {switch.rack for switch in survey.switch_list if switch.tier == "spine"} == {"R2"}


def test_an_end_may_be_one_cell(listed):
    check(listed(("From", "To"), *((f"{a}:{near}", f"{b} {far}") for a, near, b, far in LINKS)))


def test_ports_may_be_bare_numbers(listed):
    links = [(a, near.strip("enspw")[:2].strip("n"), b, far[3:]) for a, near, b, far in LINKS]
    rows = [(316, 22, a, near, "R113", 40, b, far) for a, near, b, far in links]
    check(listed(("Rack", "U", "Name", "HCA/Port", "Rack", "U", "Name", "Port"), *rows), links)


def test_a_sheet_may_have_one_table_below_another(listed):
    lower = [(far, b, near, a) for a, near, b, far in UP]
    check(listed(("Host", "NIC", "Switch", "Port"), *DOWN, (), ("Spine port", "Spine", "Leaf port", "Leaf"), *lower))


def test_every_sheet_is_read_or_named(tmp_path):
    sheets = {
        "Read me": [["Hall 2, as built"]],
        "Hosts": [OWN, *DOWN],
        "Uplinks": [("Leaf", "Leaf port", "Spine", "Spine port"), *UP],
        "OOB": [OWN, ("gpu1", "eno1", "tor9", "swp1")],
        "Old": [OWN, ("gpu9", "ens1np0", "leaf1", "swp9")],
        "Nodes": [("NodeName", "NodeType", "NodeModel"), ("leaf1", "switch", "SN5600")],
    }
    survey = planner.survey(workbook(tmp_path / "cables.xlsx", sheets, hidden=["Old"]))
    check(survey, management_links=1, sheets_left_out=2)
    assert survey.models["sn5600"] == 1


def test_a_sheet_of_cables_that_lacks_a_column_is_refused_among_others(tmp_path):
    sheets = {"Hosts": [row[1:] for row in (OWN, *DOWN)], "Uplinks": [OWN, *UP]}
    with pytest.raises(planner.InputError, match=r"sheet 'Hosts', row 1: .*Its columns are 'a_port'"):
        planner.survey(workbook(tmp_path / "cables.xlsx", sheets))


def test_a_second_file_with_other_ports_is_more_of_the_list(tmp_path):
    check(planner.survey(written(tmp_path / "down.csv", [OWN, *DOWN]), written(tmp_path / "up.csv", [OWN, *UP])))


def test_two_readings_are_a_question_that_shows_the_columns(listed):
    rows = [(a, f"{a}-new", near, b, far) for a, near, b, far in LINKS]
    with pytest.raises(
        planner.InputError, match=r"not clear.*'Source name' \(gpu1; gpu1\) may be the a_device.*Head the"
    ):
        listed(
            ("Source name", "Source name", "Source port", "Target name", "Target port"),
            *rows,
        )


def test_netboxs_default_view_is_refused_with_what_it_lacks(listed):
    with pytest.raises(planner.InputError, match=r"'Termination A' \(ens1np0; .*lacks Device A and Device B"):
        listed(("ID", "Termination A", "Termination B", "Status"), *((7, row[1], row[3], "Connected") for row in LINKS))


def test_planned_cables_are_left_out_unless_all_are(listed):
    header, more = (*NETBOX, "Status"), [("gpu5", "ens1np0", "leaf1", "swp5", "Planned")]
    check(listed(header, *((*row, "Connected") for row in LINKS), *more), planned_cables=1)
    check(listed(header, *((*row, "planned") for row in LINKS)), all_planned=1)
    check(listed(header, *((*row, "Gesteckt") for row in LINKS)), status_unknown=1)


def test_power_cords_are_left_out_by_their_type_or_their_ports(listed):
    cords = [
        ("gpu1", "PSU1", "pdu1", "1", ""),
        ("leaf1", "A", "pdu1", "Outlet 2", ""),
        ("leaf2", "1", "pdu1", "3", "Power"),
    ]
    check(listed((*NETBOX, "Type"), *((*row, "") for row in LINKS), *cords), power_cords=3)


@pytest.mark.parametrize("name", ["oob1", "sw9"])
def test_management_links_and_their_switch_are_left_out(name, listed):
    ends = [("leaf1", "eth0"), ("spine1", "Management1"), ("gpu1", "BMC"), ("gpu2", "iDRAC"), ("gpu3", "eno1")]
    check(listed(OWN, *LINKS, *((*end, name, f"swp{at}") for at, end in enumerate(ends, 1))), management_links=5)


def test_a_leaf_that_takes_a_bmc_is_still_a_leaf_and_a_hosts_eth0_still_a_rail(listed):
    links = [(a, near.replace("ens1np0", "eth0").replace("ens2np0", "eth1"), b, far) for a, near, b, far in LINKS]
    check(listed(OWN, *links, ("gpu1", "bmc", "leaf1", "swp20")), links, management_links=1)


def test_a_link_between_netboxs_sites_leaves_the_other_site_out(listed):
    rows = [(*row, "North", "North") for row in LINKS] + [("spine1", "swp9", "spine9", "swp9", "North", "South")]
    check(listed((*NETBOX, "Site A", "Site B"), *rows), other_networks=1)


def test_a_speed_or_length_that_cannot_be_read_costs_no_link(listed):
    rows = [(*row, "NDR", "TBD" if row in UP else "2m") for row in LINKS]
    survey = listed(("From", "Port", "To", "Port", "Speed", "Length"), *rows)
    check(survey, cells_unread=1)
    assert survey.speeds == {400: 16}


PANELS = {
    "front and rear": lambda at: (f"Front {at}", [(f"Rear {at}", f"Rear {at}")]),
    "letters": lambda at: (f"F{at:02}", [(f"R{at:02}", f"R{at:02}")]),
    "numbers": lambda at: (str(at), [(str(at), str(at))]),
    "cassettes": lambda at: (f"Front {at}", [(f"Rear {at // 4}", f"Rear {at // 4}")] if at % 4 == 0 else []),
}


@pytest.mark.parametrize("names", [("panel-a", "panel-b"), ("x17", "x18")])
@pytest.mark.parametrize("style", PANELS)
def test_links_are_followed_through_panels(style, names, listed):
    rows, (near, far) = list(DOWN), names
    for at, (leaf, port, spine, far_port) in enumerate(UP, 1):
        front, trunks = PANELS[style](at)
        rows += [(leaf, port, near, front), (far, front, spine, far_port), *((near, a, far, b) for a, b in trunks)]
    random.Random(1).shuffle(rows)
    check(listed(NETBOX, *rows), panels=2)


def test_a_path_has_its_whole_length_and_one_that_ends_at_a_panel_is_a_warning(listed):
    rows = [(*row, 2) for row in LINKS[:-1]] + [
        (*LINKS[-1][:2], "pp1", "Front 1", 2),
        ("pp1", "Rear 1", *LINKS[-1][2:], 30),
    ]
    survey = listed((*NETBOX, "Length"), *rows, ("leaf1", "swp40", "pp1", "Front 2", 2))
    check(survey, panels=1, ends_at_a_panel=1)
    assert max(link.length_m for link in survey.dump.links) == 32


def test_several_terminations_are_a_link_each(listed):
    twins = [
        (f"leaf{leaf}", f"swp{host},swp{host + 1}", f"gpu{host},gpu{host + 1}", ",".join([f"ens{leaf}np0"] * leaf))
        for leaf in (1, 2)
        for host in (1, 3)
    ]
    check(listed(NETBOX, *UP, *twins), breakouts=4)
    check(listed(NETBOX, *LINKS, ("leaf1", "swp7,swp8", "gpu7,gpu8,gpu9", "ens1np0")), rows_left_out=1)


def test_a_splitter_in_one_port_has_a_port_for_each_leg(listed):
    legs = [("gpu1", "ens1np0", "leaf1", "swp1s0"), ("gpu2", "ens1np0", "leaf1", "swp1s1")]
    rest = [row for row in LINKS if row[:2] not in [leg[:2] for leg in legs]]
    check(listed(NETBOX, *rest, ("leaf1", "swp1", "gpu1,gpu2", "ens1np0")), rest + legs, breakouts=1)
    labelled = [(*row, "") for row in rest] + [(*leg[:3], "swp1", "C7") for leg in legs]
    check(listed((*NETBOX, "Label"), *labelled), rest + legs, breakouts=1)


SIDES = ("A", "Z"), ("From", "To"), ("Src", "Dst"), ("Local", "Remote"), ("", ""), ("Uno", "Due")
WORDS = ("Device", "Port"), ("Hostname", "Interface"), ("Name", "Port"), ("Apparato", "Porta"), ("Box", "Socket")
EXTRAS = {
    "Row": lambda at: at,
    "Cable ID": lambda at: f"C{at:04}",
    "Marke": lambda at: f"K-{at}",
    "Length": lambda at: f"{at % 3 + 1} m",
    "Tinta": lambda at: "aqua",
    "Patch panel": lambda at: "PP-1",
    "Notes": lambda at: "checked, 2 times" if at % 5 == 0 else "",
}


def random_layout(chance, links):
    """The rows of a sheet, and whether its headings name both the sides and the topics in known words."""
    sides, words = chance.choice(SIDES), chance.choice(WORDS)
    form = chance.choice(["{} {}", "{}_{}", "{1} ({0})"])
    ends = []
    for side, first in zip(sides, (0, 2), strict=True):
        own = [(form.format(side, word), [link[first + at] for link in links]) for at, word in enumerate(words)]
        if chance.random() < 0.5:
            own.append(
                (form.format(side, chance.choice(["Rack", "Armadio"])), [f"R{link[first][-1]}" for link in links])
            )
        ends.append(own)
    order = chance.choice([1, -1])
    columns = chance.choice(
        [
            ends[0][::order] + ends[1][::order],
            ends[0] + ends[1][::-1],
            chance.sample(ends[0] + ends[1], len(ends[0] + ends[1])),
        ]
    )
    for name in chance.sample(list(EXTRAS), chance.randint(0, 4)):
        columns.insert(chance.randint(0, len(columns)), (name, list(map(EXTRAS[name], range(1, len(links) + 1)))))
    title = chance.choice([[], [["Cabling of hall 2"], []], [["Project:", "Aurora"], ["Revision:", 3], []]])
    rows = [*title, [name for name, _ in columns], *zip(*(cells for _, cells in columns), strict=True)]
    return rows, sides in SIDES[:4] and words in WORDS[:3]


def test_any_layout_reads_right_or_is_refused_with_its_columns(tmp_path):
    refused = 0
    for seed in range(150):
        chance = random.Random(seed)
        links = ethernet_links(chance.randint(3, 6))
        chance.shuffle(links)
        rows, is_plain = random_layout(chance, links)
        path = written(tmp_path / "cables.csv", rows, chance.choice(",;\t"))
        try:
            survey = planner.survey(
                workbook(tmp_path / "cables.xlsx", {"Links": rows}) if seed % 10 == 0 else path, catalog=CATALOG
            )
        except planner.InputError as error:
            assert not is_plain and "a_device, a_port, b_device and b_port" in str(error), seed
            refused += 1
        else:
            assert wiring(survey) == wiring(links), seed
    assert refused < 25


def test_a_list_of_moves_that_lacks_a_column_is_refused(tmp_path):
    (path := tmp_path / "moves.csv").write_text(
        "action,stage,after_a_port,after_b_device,after_b_port\nadd,node_leaf,p1s1,leaf01,p1s1\n"
    )
    with pytest.raises(planner.InputError, match="lacks the column after_a_device"):
        planner.survey(path)
