"""Drawings as a workbook's own shapes, which stay sharp on paper and need no image to be encoded.

XlsxWriter has no shapes but text boxes. So a text box holds each drawing's place, and is replaced in the finished file.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from itertools import count
from typing import IO

from planner.reporting.pictures.scene import LINE_HEIGHT, Caption, Polyline, Scene

_EMU_PER_PIXEL = 9525
# The size of the cells' text, in hundredths of a point, so that a drawing prints no smaller than they do.
_TEXT_SIZE = 1100
_ALIGNMENTS = {"start": "l", "middle": "ctr", "end": "r"}
_PLACEHOLDER = re.compile(r"<xdr:sp .*?(?P<frame><a:off .*?)</a:xfrm>.*?<a:t>(?P<number>\d+)</a:t>.*?</xdr:sp>", re.S)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# XlsxWriter numbers a sheet's own charts and text boxes from 2.
_FIRST_ID = 1000


def printable(text: str) -> str:
    """Replaces the characters that XML cannot hold."""
    return _UNPRINTABLE.sub(" ", text)


def with_shapes(workbook: IO[bytes], scenes: Sequence[Scene]) -> bytes:
    """Copies a workbook. Each text box holds the number of the scene that takes its place."""
    ids, file = count(_FIRST_ID), io.BytesIO()

    def drawn(placeholder: re.Match[str]) -> str:
        return _group(scenes[int(placeholder["number"])], placeholder["frame"], ids)

    with zipfile.ZipFile(workbook) as source, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as copy:
        for name in source.namelist():
            part = source.read(name)
            if name.startswith("xl/drawings/drawing"):
                part = _PLACEHOLDER.sub(drawn, part.decode()).encode()
            copy.writestr(name, part)
    return file.getvalue()


def _emu(pixels: float) -> int:
    return round(pixels * _EMU_PER_PIXEL)


def _fill(colour: str) -> str:
    return f'<a:solidFill><a:srgbClr val="{colour[1:]}"/></a:solidFill>'


def _group(scene: Scene, frame: str, ids: Iterator[int]) -> str:
    """All boxes of one colour are one shape, and so are all lines of one colour and width."""
    paths = defaultdict[str, list[str]](list)
    for stroke in scene.strokes:
        paths[_paint(stroke)].append(_path(stroke))
    size = f'cx="{_emu(scene.width)}" cy="{_emu(scene.height)}"'
    title = escape(printable(scene.title))
    parts = [
        f'<xdr:grpSp><xdr:nvGrpSpPr><xdr:cNvPr id="{next(ids)}" name="{title}" descr="{title}"/><xdr:cNvGrpSpPr/>',
        f'</xdr:nvGrpSpPr><xdr:grpSpPr><a:xfrm>{frame}<a:chOff x="0" y="0"/><a:chExt {size}/></a:xfrm></xdr:grpSpPr>',
    ]
    for paint, own in paths.items():
        geometry = (
            '<a:custGeom><a:avLst/><a:gdLst/><a:ahLst/><a:cxnLst/><a:rect l="0" t="0" r="r" b="b"/><a:pathLst>'
            f'<a:path w="{_emu(scene.width)}" h="{_emu(scene.height)}">{"".join(own)}</a:path></a:pathLst></a:custGeom>'
        )
        parts.append(_shape(next(ids), (0, 0, scene.width, scene.height), geometry + paint))
    parts += [_text_box(next(ids), caption, scene) for caption in scene.captions]
    return "".join(parts) + "</xdr:grpSp>"


def _paint(stroke: Polyline) -> str:
    if stroke.width is None:
        return f"{_fill(stroke.colour)}<a:ln><a:noFill/></a:ln>"
    return f'<a:noFill/><a:ln w="{_emu(stroke.width)}">{_fill(stroke.colour)}</a:ln>'


def _path(stroke: Polyline) -> str:
    first, *rest = (f'<a:pt x="{_emu(x)}" y="{_emu(y)}"/>' for x, y in stroke.points)
    lines = "".join(f"<a:lnTo>{point}</a:lnTo>" for point in rest)
    closing = "<a:close/>" if stroke.width is None else ""
    return f"<a:moveTo>{first}</a:moveTo>{lines}{closing}"


def _shape(number: int, frame: tuple[float, float, float, float], look: str, text: str = "") -> str:
    x, y, width, height = map(_emu, frame)
    return (
        f'<xdr:sp macro="" textlink=""><xdr:nvSpPr><xdr:cNvPr id="{number}" name="Shape {number}"/><xdr:cNvSpPr/>'
        f'</xdr:nvSpPr><xdr:spPr><a:xfrm><a:off x="{x}" y="{y}"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>'
        f"{look}</xdr:spPr>{text}</xdr:sp>"
    )


def _text_box(number: int, caption: Caption, scene: Scene) -> str:
    """The text box of a caption. It is as wide as the drawing allows, so that no font makes its text wrap."""
    x = min(max(caption.x, 0), scene.width)
    reach = min(x, scene.width - x)
    left, width = {"start": (x, scene.width - x), "middle": (x - reach, 2 * reach), "end": (0, x)}[caption.anchor]
    text = (
        '<xdr:txBody><a:bodyPr wrap="square" lIns="0" tIns="0" rIns="0" bIns="0" anchor="ctr"/><a:lstStyle/>'
        f'<a:p><a:pPr algn="{_ALIGNMENTS[caption.anchor]}"/><a:r><a:rPr lang="en-US" sz="{_TEXT_SIZE}">'
        f'{_fill(caption.colour)}<a:latin typeface="Calibri"/></a:rPr>'
        f"<a:t>{escape(printable(' '.join(caption.text.split())))}</a:t></a:r></a:p></xdr:txBody>"
    )
    look = '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom><a:noFill/><a:ln><a:noFill/></a:ln>'
    return _shape(number, (left, caption.y - LINE_HEIGHT / 2, width, LINE_HEIGHT), look, text)
