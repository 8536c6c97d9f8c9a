"""The topology."""

from planner import phrases
from planner.reporting.content import narrative
from planner.reporting.pictures.scene import BLUE, GREY, NARROW, NAVY, TEAL, WIDE, Scene
from planner.results.design import Design
from planner.results.views import FabricView

_COLOURS = {"node": GREY, "leaf": BLUE, "spine": TEAL, "core": NAVY}
_LEFT, _RIGHT = 10, 450
_CAPTIONS_WIDTH = 400


def _spread(count: int, left: float, right: float) -> list[float]:
    return [left + (right - left) * (index + 0.5) / count for index in range(count)]


def _sample(design: Design) -> tuple[dict[str, list[float]], list[tuple[str, float, str, float]]]:
    """The places of a few devices of each tier of one plane in the picture, and the links between them."""
    places: dict[str, list[float]] = {"core": _spread(min(design.cores // design.planes, 4), _LEFT + 80, _RIGHT - 80)}
    links: list[tuple[str, float, str, float]] = []
    pods = min(design.pods, 2)
    for centre in _spread(pods, _LEFT, _RIGHT):
        half = (_RIGHT - _LEFT) / pods / 2 - 8
        spines = _spread(min(design.spines_per_pod, 4 if pods == 1 else 2), centre - half * 0.8, centre + half * 0.8)
        places.setdefault("spine", []).extend(spines)
        sets = min(design.spines_per_pod // (design.spines_per_set or 1), len(spines))
        for index, spine in enumerate(spines):
            links += [
                ("spine", spine, "core", core) for at, core in enumerate(places["core"]) if at % sets == index % sets
            ]
        groups = min(design.groups_per_pod, 2)
        for middle in _spread(groups, centre - half, centre + half):
            left, right, most = middle - half / groups + 5, middle + half / groups - 5, 4 if pods == 1 else 2
            leaves = _spread(min(max(1, design.rails // design.rails_per_leaf), most), left, right)
            nodes = _spread(min(design.nodes_per_group, design.nodes, most), left, right)
            places.setdefault("leaf", []).extend(leaves)
            places.setdefault("node", []).extend(nodes)
            links += [("leaf", leaf, "spine", spine) for leaf in leaves for spine in spines]
            links += [("node", node, "leaf", leaf) for node in nodes for leaf in leaves]
    return places, links


def _captions(design: Design) -> dict[str, tuple[str, str]]:
    """A heading and details for each level, from the top."""
    captions = {}
    for role, tier in reversed(design.switches.items()):
        chips = f"{tier.count:,} chips" * tier.shares_chassis
        details = chips, narrative.ports(tier, design), narrative.ratio(tier), tier.optics
        captions[role] = f"{role.capitalize()}: {tier.chassis:,} x {tier.name}", ", ".join(filter(None, details))
    nodes = f"{phrases.count(design.nodes, 'node')}, {phrases.count(design.gpus, 'GPU')}"
    groups = f"{phrases.count(design.groups, 'group')} of up to {design.nodes_per_group}, {phrases.count(design.rails, 'rail')}"
    heading = nodes if design.is_back_end else phrases.count(design.nodes, "host")
    return captions | {"node": (heading, groups if design.tiers else "No back end")}


def topology(view: FabricView, width: int = WIDE) -> Scene:
    """Each level's caption goes beside it or, in a narrow picture, below them all."""
    design, scene = view.design, Scene(width, 0, "Topology")
    captions = _captions(design)
    drawn_width = NARROW if scene.is_narrow else width - _CAPTIONS_WIDTH
    scale = drawn_width / (_LEFT + _RIGHT)
    levels = {role: 24 + (72 if width >= WIDE else 52) * index for index, role in enumerate(captions)}
    places, links = _sample(design) if design.tiers else ({"node": _spread(min(design.nodes, 4), _LEFT, _RIGHT)}, [])
    for lower, from_x, upper, to_x in links:
        scene.line([(from_x * scale, levels[lower]), (to_x * scale, levels[upper])])
    if not design.tiers:
        scene.line([(x * scale, levels["node"]) for x in (places["node"][0], places["node"][-1])])
    for offset in (-3, 3) if design.leaf_leaf_links else ():
        scene.line([(x * scale, levels["leaf"] + offset) for x in places["leaf"]], BLUE)
    left, below = (22, levels["node"] + 30.0) if scene.is_narrow else (drawn_width + 6, 0.0)
    for role, y in levels.items():
        for x in places[role]:
            scene.box((x - 19) * scale, y - 9, 38 * scale, 18, _COLOURS[role], radius=3)
        heading, details = captions[role]
        if scene.is_narrow:
            scene.box(2, below - 6, 12, 12, _COLOURS[role], radius=2)
        below = scene.paragraph(left, max(below, y - 8), heading, 14, _COLOURS[role])
        below = scene.paragraph(left, below, details, 13, GREY) + 4
    if design.tiers:
        planes = f", in one of {design.planes} planes" if design.planes > 1 else ""
        below = scene.paragraph(2, below, f"The picture shows a few devices of each tier{planes}.", 13, GREY)
    scene.height = round(below)
    return scene
