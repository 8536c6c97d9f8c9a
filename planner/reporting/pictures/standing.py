"""An existing fabric, tier above tier. Where a tier is long, one box stands for several switches."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from planner import phrases
from planner.counting import ceil_div
from planner.reporting.content.survey import TIER_NAMES
from planner.reporting.pictures.scene import AMBER, BLUE, GREY, NAVY, RED, TEAL, WHITE, WIDE, Scene
from planner.results.survey import Survey, SurveyedGroup

_COLOURS = {"other": GREY, "core": NAVY, "spine": TEAL, "leaf": BLUE}
_LEFT, _ROW, _HEIGHT = 6, 84, 16
_CAPTION_WIDTH = 130
_MOST_BOXES = 48


class _Box(NamedTuple):
    """``None`` among its switches is an absent leaf."""

    x: float
    width: float
    switches: Sequence[str | None]


def _in_chunks(keys: Sequence[str | None], size: int) -> list[Sequence[str | None]]:
    return [keys[start : start + size] for start in range(0, len(keys), size)]


def _row(clusters: Sequence[Sequence[Sequence[str | None]]], right: int) -> list[list[_Box]]:
    """Boxes across the picture, with a gap between clusters."""
    slots = sum(len(cluster) + 0.5 for cluster in clusters)
    step, at, rows = (right - _LEFT) / slots, 0.25, []
    for cluster in clusters:
        rows.append(
            [_Box(_LEFT + step * (at + index + 0.5), min(38, step * 0.8), own) for index, own in enumerate(cluster)]
        )
        at += len(cluster) + 0.5
    return rows


def _leaf_boxes(groups: Sequence[SurveyedGroup], right: int) -> list[tuple[list[_Box], int]]:
    """Each cluster of boxes, and its nodes: a box for a leaf if they fit, or else for one group or several."""
    if sum(len(group.leaves) for group in groups) <= _MOST_BOXES:
        clusters = _row([_in_chunks(group.leaves, 1) for group in groups], right)
        return list(zip(clusters, (group.nodes for group in groups), strict=True))
    size = ceil_div(len(groups), _MOST_BOXES * 2 // 3)
    sets = [groups[start : start + size] for start in range(0, len(groups), size)]
    clusters = _row([[[leaf for group in own for leaf in group.leaves]] for own in sets], right)
    return list(zip(clusters, (sum(group.nodes for group in own) for own in sets), strict=True))


def _rows(survey: Survey, leaves: list[_Box], right: int) -> dict[str, list[_Box]]:
    """The rows of boxes, from the top. A switch is drawn above those that it links to, so that pods stay apart."""
    rows, places = {"leaf": leaves} if leaves else {}, {key: box.x for box in leaves for key in box.switches}
    for tier in ("spine", "core", "other"):
        below = {
            each.key: [places[other] for other in survey.graph[each.key] if other in places]
            for each in survey.switch_list
            if each.tier == tier
        }
        if keys := [key for _, key in sorted((fmean(own or [0]), key) for key, own in below.items())]:
            rows[tier] = _row([_in_chunks(keys, ceil_div(len(keys), _MOST_BOXES))], right)[0]
            places |= {key: box.x for box in rows[tier] for key in box.switches}
    return dict(reversed(rows.items()))


def standing_fabric(survey: Survey, width: int = WIDE) -> Scene:
    right = width - _CAPTION_WIDTH
    clusters = _leaf_boxes(survey.groups, right) if survey.groups else []
    rows = _rows(survey, [box for boxes, _ in clusters for box in boxes], right)
    levels = {tier: 18 + _ROW * index for index, tier in enumerate(rows)}
    floor = 18 + _ROW * max(0, len(rows) - 1) + 50
    scene = Scene(width, floor + 48, "The existing fabric")
    places = {key: (box.x, levels[tier]) for tier, boxes in rows.items() for box in boxes for key in box.switches}
    for one, other in sorted({(places[a], places[b]) for a, b in survey.graph.edges}):
        is_level = one[1] == other[1]
        scene.line([one, ((one[0] + other[0]) / 2, one[1] - 16), other] if is_level else [one, other])
    for boxes, nodes in clusters:
        _draw_nodes(scene, boxes, nodes, levels["leaf"], floor)
    if clusters:
        scene.label(right + 6, floor, phrases.count(survey.nodes, "node"), 14, GREY)
    lacking = {each.key for each in survey.switch_list if each.missing_links}
    for tier, boxes in rows.items():
        for x, breadth, keys in boxes:
            colour = RED if None in keys else AMBER if lacking.intersection(keys) else _COLOURS[tier]
            scene.box(x - breadth / 2, levels[tier] - _HEIGHT / 2, breadth, _HEIGHT, colour, radius=2)
        count, most = sum(bool(key) for box in boxes for key in box.switches), max(len(box.switches) for box in boxes)
        scene.label(right + 6, levels[tier], phrases.count(count, *TIER_NAMES[tier]), 14, _COLOURS[tier])
        if most > 1:
            scene.label(right + 6, levels[tier] + 17, f"up to {most:,} to a box", 13, GREY)
    legend = [(AMBER, "Lacks a link")] * bool(lacking) + [(RED, "A leaf is absent")] * (None in places)
    for index, (colour, words) in enumerate(legend):
        scene.box(_LEFT + 6 + 120 * index, floor + 26, 12, 12, colour, radius=2)
        scene.label(_LEFT + 24 + 120 * index, floor + 32, words, 13, GREY)
    return scene


def _draw_nodes(scene: Scene, leaves: Sequence[_Box], nodes: int, top: int, y: int) -> None:
    if nodes:
        left, right = leaves[0].x - leaves[0].width / 2, leaves[-1].x + leaves[-1].width / 2
        for box in leaves:
            if any(box.switches):
                scene.line([(box.x, top), (box.x, y)])
        scene.box(left, y - _HEIGHT / 2, right - left, _HEIGHT, GREY, radius=2)
        if right - left >= 8 * len(str(nodes)):
            scene.label((left + right) / 2, y, str(nodes), 12, WHITE, "middle")
