"""Telling columns by their contents, on a made-up list of links."""

import re

from planner.inputs.text.columns import ColumnKind, Relation, header_above, heading_clue, readings, seen_columns

ROWS = [["7", "gpu1", "eth0", "leaf1", "swp1"], ["8", "gpu1", "eth1", "leaf2", "swp1"]]


def port(cell):
    return cell if re.fullmatch(r"(eth|swp)\d", cell) else None


def device(cell):
    return cell if cell[0].isalpha() and not port(cell) else None


FIELDS = [ColumnKind("device", device, heading_clue("from", never="rack")), ColumnKind("port", port)]
BESIDE = [Relation(("device", "port"), lambda device, port: 2.0 * (port.at == device.at + 1))]


def test_a_heading_decides_between_columns_that_hold_the_same_kind():
    assert readings(["", "To", "", "From", ""], ROWS, FIELDS, BESIDE) == [{"device": 3, "port": 4}]
    assert readings(["", "To", "", "From rack", ""], ROWS, FIELDS, BESIDE) == [{"device": 1, "port": 2}]


def test_two_readings_are_both_given_and_shown():
    rivals = readings([], ROWS, FIELDS, BESIDE)
    assert rivals == [{"device": 1, "port": 2}, {"device": 3, "port": 4}]
    assert seen_columns([], ROWS, rivals)[1].sentence == "'column B' (gpu1; gpu1) may be the device"


def test_known_and_taken_columns_are_kept_to():
    assert readings([], ROWS, FIELDS, BESIDE, known={"port": 4}) == [{"device": 3, "port": 4}]
    assert readings([], ROWS, FIELDS, BESIDE, taken=[3]) == [{"device": 1, "port": 2}]


def test_a_column_that_is_there_twice_is_one_reading():
    assert len(readings([], [row[1:3] * 2 for row in ROWS], FIELDS, BESIDE)) == 1


def test_a_field_that_nothing_speaks_for_gets_no_column():
    assert readings([], ROWS, FIELDS) == []


def test_the_header_stands_over_the_values_and_is_no_label_or_title():
    rows = [["", "Host", "Port", "Peer", "Port"], ["Rack", "one"], ["Site:", "a", "b", "c", "d"], *ROWS]
    assert header_above(rows, 4, lambda cell: cell[-1].isdigit()) == 0
    assert header_above(rows[1:], 3, lambda cell: cell[-1].isdigit()) is None
