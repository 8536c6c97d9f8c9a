"""``survey.xlsx``: the summary with its drawing, all that each finding is about, and every switch and host."""

from pathlib import Path

from planner.reporting.content import survey as content
from planner.reporting.excel.book import open_book
from planner.reporting.pictures.standing import standing_fabric
from planner.results.survey import Survey

_FREE = "A free port has no link, and is not kept for a missing link or an absent leaf. A blank is not known."


def write_survey_workbook(survey: Survey, path: Path) -> None:
    with open_book(path, content.title(survey)) as book:
        summary = book.sheet("Summary", [12, 18, *[9.5] * 7], title=content.title(survey), landscape=False)
        summary.paragraph(content.headline(survey), "bold wrap")
        summary.facts(content.facts(survey).rows)
        summary.row += 1
        summary.picture(standing_fabric(survey, summary.width_px))
        summary.listing(content.tiers(survey))
        summary.paragraph(_FREE, "note")
        if survey.findings:
            summary.heading("Findings")
            summary.notices(content.notices(survey))
        for listing, widths, *notes in (
            (content.subjects(survey), [22, 11, 110]),
            (content.switches(survey), [38, 8, 16, *[11] * 11, 12, 22], _FREE),
            (content.hosts(survey), [30, 12, 9, 96]),
        ):
            table = book.sheet(listing.title, widths, *notes).table(listing.columns)
            table.add_plainly(listing.rows)
            table.as_list()
        book.paginate()
