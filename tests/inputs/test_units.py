from collections.abc import Callable

import pytest

from planner.inputs.text import units
from planner.inputs.text.numbers import DecimalMark, parse_number

Parser = Callable[[object], float]

SPELLINGS: list[tuple[Parser, float, list[object]]] = [
    (units.gbps, 400, [400, "400", "400G", "400g", "400 Gb/s", "400 gbps", "400 GBPS", "400GbE", "0.4T", "400\u00a0G"]),
    (units.gbps, 1600, ["1.6T", "1.6t", "1,6 Tb/s", "1,600G"]),
    (units.kilowatts, 1200, ["1.2 MW", "1.2mw", "1,2 MW", "1,200 kW", "1200 KW", "1200000 W", "1200"]),
    (units.kilowatts, 1100, ["1.1 MW"]),
    (units.gpu_count, 4096, ["4,096", "4 096", "4_096", "4'096", "4096 GPUs", "4096.0", "\uff14\uff10\uff19\uff16"]),
    (units.money, 20e6, ["$20M", "20m", "us$20M", "USD 20 million", "20,000,000", "20.000.000 €", "$20 mil", "2e7"]),
    (units.money, 1_125_000, ["$1.125M", "1,125k"]),
    (units.price_per_kwh, 0.085, ["0.085", "0,085", "$0.085/kWh", "0.085 USD per kWh"]),
    (units.price_per_kwh, 1.125, ["1.125"]),
    (units.share, 0.08, ["8%", "8 %", "0.08", "8 Percent", "8,0%"]),
    (units.ratio, 2, ["2:1", "2 : 1", "4:2", "2", "2x", "2\uff1a1"]),
    (units.metres, 3.048, ["10 ft", "304.8cm", "3.048 M"]),
    (units.years, 5, ["5", "5 Years", "5y"]),
    (units.weeks, 2, ["14 days", "2 wks"]),
    (units.rack_units, 48, ["48U", "48 ru"]),
]


@pytest.mark.parametrize(("parse", "text", "value"), [(p, text, v) for p, v, texts in SPELLINGS for text in texts])
def test_reads_units_as_people_type_them(parse: Parser, text: object, value: float) -> None:
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (units.gbps, "400 GB/s", "bytes"),
        (units.gbps, "400 gB/s", "bytes"),
        (units.gbps, "400GB", "bytes"),
        (units.gbps, "400 kW", "unknown unit"),
        (units.kilowatts, "1.2 mW", "milliwatts"),
        (units.gpu_count, "4k", "4000 or 4096"),
        (units.gpu_count, "8.000", "could be 8000"),
        (units.gpu_count, "12.5", "not a whole number"),
        (units.money, "€250.000", "could be 250000"),
        (units.share, "8", "write 8% or 0.08"),
        (units.ratio, "2:0", "no uplinks"),
        (units.number, "1e999", "not a number"),
        (units.number, float("nan"), "not a number"),
        (units.number, True, "not a number"),
        (units.yes_no, "maybe", "neither true nor false"),
    ],
)
def test_refuses_what_is_ambiguous_or_wrong(parse: Parser, text: object, cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        parse(text)


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1.234", ",", 1234),
        ("1.234,50", ".", 1234.5),
        ("1,234.50", ",", 1234.5),
        ("1 234,5", None, 1234.5),
        ("12,34,567", None, 1234567),
        ("0,125", None, 0.125),
    ],
)
def test_the_decimal_mark_settles_only_what_is_open(text: str, mark: DecimalMark | None, value: float) -> None:
    assert parse_number(text, mark) == value
