"""The topology."""

from planner import phrases
from planner.reporting.content import narrative
from planner.reporting.pictures.scene import BLUE, GREY, NAVY, TEAL, Scene
from planner.results.design import Design
from planner.results.views import FabricView

_COLOURS = {"node": GREY, "leaf": BLUE, "spine": TEAL, "core": NAVY}
_LEFT, _RIGHT, _ROW = 10, 470, 62


def _spread(count: int, left: float, right: float) -> list[float]:
    return [left + (right - left) * (index + 0.5) / count for index in range(count)]


def _sample(design: Design) -> tuple[dict[str, list[float]], list[tuple[str, float, str, float]]]:
    """Where a few devices of each tier of one plane stand in the picture, and the links between them."""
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


def _nodes_alone(design: Design) -> Scene:
    scene, places = Scene(860, 50, "Topology"), _spread(min(design.nodes, 4), _LEFT, _RIGHT)
    scene.line([(places[0], 24), (places[-1], 24)])
    for x in places:
        scene.box(x - 19, 15, 38, 18, GREY, radius=3)
    scene.label(
        _RIGHT + 16, 16, f"{phrases.count(design.nodes, 'node')}, {phrases.count(design.gpus, 'GPU')}", 14, GREY
    )
    scene.label(_RIGHT + 16, 34, "No back end", 12, GREY)
    return scene


def topology(view: FabricView) -> Scene:
    design = view.design
    if not design.tiers:
        return _nodes_alone(design)
    levels = {role: 24 + _ROW * index for index, role in enumerate([*reversed(design.switches), "node"])}
    scene = Scene(860, levels["node"] + 46, "Topology")
    places, links = _sample(design)
    for lower, from_x, upper, to_x in links:
        scene.line([(from_x, levels[lower]), (to_x, levels[upper])])
    if design.leaf_leaf_links:
        for offset in (-3, 3):
            scene.line([(x, levels["leaf"] + offset) for x in places["leaf"]], BLUE)
    for role, y in levels.items():
        for x in places[role]:
            scene.box(x - 19, y - 9, 38, 18, _COLOURS[role], radius=3)
        if tier := design.switches.get(role):
            heading = f"{role.capitalize()}: {tier.count:,} x {tier.name}"
            detail = ", ".join(filter(None, (narrative.ports(tier, design), narrative.ratio(tier), tier.optics)))
        else:
            nodes = f"{phrases.count(design.nodes, 'node')}, {phrases.count(design.gpus, 'GPU')}"
            heading = nodes if design.is_back_end else phrases.count(design.nodes, "host")
            detail = f"{phrases.count(design.groups, 'group')} of up to {design.nodes_per_group}, {phrases.count(design.rails, 'rail')}"
        scene.label(_RIGHT + 16, y - 8, heading, 14, _COLOURS[role])
        scene.label(_RIGHT + 16, y + 10, detail, 12, GREY)
    planes = f", in one of {design.planes} planes" if design.planes > 1 else ""
    scene.label(_LEFT + 8, scene.height - 14, f"The picture shows a few devices of each tier{planes}.", 11, GREY)
    return scene
