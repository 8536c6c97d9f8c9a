import pytest

from planner.hardware.catalog_check import check_catalog, find_unusable
from planner.inputs.catalog.tables import load_catalog
from tests.support import edited

MODULE, DAC, FIBRE = "mms4x00-ns400", "mcp7y00-3m", "mfp7e10-50m"
RETIRED = {"status": "retired"}


def reasons(catalog, part, port=""):
    return [each.reason for each in find_unusable(catalog) if (each.id, each.port) == (part, port)]


@pytest.mark.parametrize(
    ("part", "change", "reason"),
    [
        (MODULE, {"price_usd": None}, "not offered: its price is unknown"),
        (MODULE, {"price_usd": None, "typical_w": None}, "its price is unknown and its power is unknown"),
        (MODULE, {"form_factor": "OSFP-flt"}, "no cage takes the form factor 'OSFP-flt' (did you mean 'OSFP-flat'?)"),
        (MODULE, {"host_lane_gbps": 25}, "no OSFP-flat cage has 25G lanes"),
        (MODULE, {"port_modes": "3x400"}, "no OSFP-flat cage runs 3x400 on 100G lanes"),
        (MODULE, {"connectors": 2}, "do not spread evenly over 2 connectors"),
        (MODULE, {"connector": "SN"}, "no single-mode fibre has the connector 'SN'"),
        (MODULE, {"reach_m": 0.5}, "longer than its reach of 0.5 m"),
        (MODULE, {"optical_lane_gbps": 25}, "shares its single-mode DR optics on 25G lanes"),
        (MODULE, {"linear": True}, "supports linear optics"),
        ("g400-qdd-dr4", {"protocols": "infiniband"}, "no QSFP-DD cage in its mode runs infiniband"),
        ("arista-osfp-800g-vsr8", {"vendor": "Micas"}, "in a host that accepts this manufacturer's part"),
        (
            "dell-dac-o112-800g2x400g-q112-2m",
            {"nic_vendors": "Intel"},
            "in a host that accepts this manufacturer's part",
        ),
        ("g400-qdd-dr4", {"example": ""}, "a commodity must name a real product"),
        ("superpod-h100", {"cable_families": "mcp4y1"}, "the family 'mcp4y1'; did you mean 'mcp4y10'"),
        ("superpod-h100", {"systems": "dgx-h200"}, "superpod-h200 is also a design for dgx-h200 on qm9700"),
        ("superpod-h100", {"modules": "mma4z00-ns"}, "none of its transceivers and cables joins dgx-h100"),
        (DAC, {"end_a_w": None}, "its power is unknown"),
        (DAC, {"family": "own", "end_b": "CFP"}, "no cage takes the form factor 'CFP'"),
        (DAC, {"family": "own", "lane_gbps": 25}, "no OSFP-finned cage has 25G lanes"),
        (DAC, {"family": "own", "legs": 8}, "no OSFP-flat cage runs 100G in all"),
        ("dac-400g-qdd-3m", {"protocols": "infiniband"}, "no two infiniband ports of one speed suit both its ends"),
        (FIBRE, {"length_m": 70}, "longer than the 50 m that multimode optics with 'MPO-12 APC' reach"),
        (FIBRE, {"family": "own", "end_b": "SN"}, "no multimode optic has the connector 'SN'"),
        ("sn5600", {"base_w": None}, "its power is unknown"),
        ("sn5600", {"cage_takes": "CFP"}, "cannot be cabled: no transceiver or cable has the form factor 'CFP'"),
        ("sn5600", {"port_modes": "64x400@25"}, "no OSFP-finned transceiver or cable has 25G lanes"),
        ("sn5600", {"port_modes": "64x800@100", "cage_max_w": 0.01}, "within the 0.01 W that a cage can cool"),
        ("qm9700", {"port_modes": "32x400@50", "cage_takes": "QSFP-DD"}, "lists infiniband in its protocols"),
        ("micas-bailly", {"cage_takes": "SN"}, "no single-mode fibre has the connector 'SN'"),
        ("micas-bailly", {"optic": "ER"}, "never offered: it can be cabled to no system's NIC"),
        ("cx9", {"infiniband_modes": "", "ethernet_modes": ""}, "it has no port mode"),
        ("cx9", {"infiniband_modes": "1x1600@200", "ethernet_modes": ""}, "no switch has 1600G InfiniBand ports"),
        ("dgx-b300", {"nics_per_cage": 8}, "cannot be cabled: no OSFP-flat transceiver or cable carries 8 x 800G"),
        ("ufm-appliance", {"adapters": "thor-ultra"}, "none of its adapters has a mode with one infiniband link"),
        ("install-copper", {"installs": "dac;aec;swich"}, "'swich', which is no kind of part; did you mean 'switch'?"),
        ("install-copper", {"installs": ""}, "never bought"),
    ],
)
def test_a_part_of_no_use_is_found_with_its_reason(part, change, reason):
    (found,) = reasons(edited(**{part: change}), part)
    assert reason in found


@pytest.mark.parametrize(
    ("changes", "part", "reason"),
    [
        ({"nos-sn5600": {"price_usd": None}}, "sn5600", "the price of nos-sn5600 is unknown"),
        ({"install-copper": {"price_usd": None}}, DAC, "the price of install-copper is unknown"),
        ({"pcie6-8gpu": {"nics": "cx9"}}, "thor-ultra", "no system names it under 'nics'"),
        ({"pollara-400": RETIRED, "thor2-p1400g": RETIRED}, "mi355x", "none of its NICs (pollara-400, thor2-p1400g)"),
        ({"sn6810-ld": RETIRED}, "mmc-mmc-500m", "such as sn6810-ld (it is retired)"),
        ({"sn6600-ld": {"cage_max_w": 1}}, "mms4b10-xm", "no OSFP-flat cage in its mode can cool"),
    ],
)
@pytest.mark.slow
def test_a_change_to_one_part_can_strand_another(changes, part, reason):
    check = check_catalog(edited(**changes), load_catalog())
    (found,) = [each.reason for each in check.caused if each.id == part]
    assert reason in found


@pytest.mark.parametrize(
    ("part", "change", "port", "reason"),
    [
        ("sn5600", {"port_modes": "128x400@100;192x100@100"}, "mode 192x100@100", "carries 3 x 100G on 100G lanes"),
        ("q3400-ra", {"manager_cage": "CFP"}, "management port 2x400@100", "form factor 'CFP'"),
        ("cx7-400-osfp", {"ethernet_modes": "1x400@50"}, "Ethernet mode 1x400@50", "has 50G lanes"),
        ("cx9", {}, "Ethernet mode 4x200@200", "separate planes"),
    ],
)
@pytest.mark.slow
def test_one_port_mode_that_cannot_be_cabled_is_found(part, change, port, reason):
    catalog = edited(**{part: change})
    (found,) = reasons(catalog, part, port)
    assert reason in found and not reasons(catalog, part)


def test_software_managers_services_and_references_are_no_findings():
    catalog = load_catalog()
    found = {each.id for each in find_unusable(catalog)}
    assert found.isdisjoint([*catalog.managers, *catalog.services, *catalog.references])


def test_a_retired_part_and_an_unpriced_nic_inside_a_system_are_no_findings():
    catalog = edited(
        **{MODULE: RETIRED | {"connector": "SN"}, "cx9": {"price_usd": None}, "pcie6-8gpu": {"nics_included": True}}
    )
    assert reasons(catalog, MODULE) == reasons(catalog, "cx9") == []


def test_the_command_puts_own_parts_first(cli, tmp_path):
    (tmp_path / "modules.csv").write_text(f"id,connector\n{MODULE},SN\n")
    (tmp_path / "services.csv").write_text("id,price_usd\nnos-sn5600,\n")
    code, output, _ = cli("catalog", "check", tmp_path)
    assert code == 0
    in_order = [
        "Changed 2",
        "Your parts",
        "connector 'SN'",
        "your changes affect",
        "price of nos-sn5600",
        "Built-in parts\n",
    ]
    places = [output.index(text) for text in in_order]
    assert places == sorted(places)


def test_the_command_lists_every_fault(cli, tmp_path):
    (tmp_path / "switches.csv").write_text("id,cages\nqm9700,many\nsn5600,0\n")
    code, output, errors = cli("catalog", "check", "switches.csv")
    assert (code, output) == (2, "")
    assert "cell B2" in errors and "cell B3" in errors
