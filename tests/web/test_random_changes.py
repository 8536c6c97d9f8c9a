"""After random uploads, matches, deletions, restores and zips, no option has silently changed its inputs.

The test keeps its own account of whose quote each option uses, and of the price that each supplier sent last.
"""

import csv
import io
import random

import pytest

from planner.errors import InputError
from planner.planning.quoting import quotes_of
from planner.workspace import deleting, uploads
from planner.workspace.consequences import WouldBreakError, carefully
from planner.workspace.matches import Match, set_matches, undo_matches
from planner.workspace.options import add_option, options_of
from planner.workspace.reading import Upload
from planner.workspace.workspace import write_zip

SUPPLIERS = "North", "South", "West"
NAMES = "rfq.csv", "RFQ.csv", "rfq (2).csv", f"{'Request for quotation ' * 4}.csv"
PARTS = "qm9700", "qm9790"


def supplier_and_price(path):
    (row,) = csv.DictReader(path.read_text().splitlines())
    return row["Supplier"], int(row["Unit Price"])


class Purchase:
    def __init__(self, workspace, seed):
        self.workspace, self.project, self.random = workspace, workspace.create("Purchase"), random.Random(seed)
        self.price = 25_000
        # By supplier: the price of its quote unless that is deleted, and the part that its line is matched to.
        self.prices, self.parts = {}, {}
        # By option, also in the trash: the suppliers whose quotes it uses.
        self.uses = {}
        # The last name that each supplier's quote was uploaded as, and all prices that must not be lost.
        self.names, self.sent = {}, {}

    def files(self):
        return {supplier_and_price(self.project.folder / file)[0]: file for file in self.project.files("quotes")}

    def upload(self):
        supplier = self.random.choice(SUPPLIERS)
        replaces = self.files().get(supplier, "") if self.random.random() < 0.5 else ""
        name = self.random.choice(NAMES) if replaces or supplier not in self.names else self.names[supplier]
        self.price += 1
        text = f"Supplier,Part Number,Unit Price\n{supplier},OURS-1,{self.price}\n"
        uploads.store(self.project, "quotes", Upload(name, text.encode()), replaces)
        self.prices[supplier], self.names[supplier], self.sent[self.price] = self.price, name, name

    def add_option(self):
        files = {supplier: file for supplier, file in self.files().items() if self.random.random() < 0.7}
        option = add_option(self.project, {"cluster": {"gpus": "64"}, "prices": list(files.values())})
        self.uses[option.id] = set(files)

    def match(self):
        supplier, part = self.random.choice(SUPPLIERS), self.random.choice([*PARTS, ""])
        key = set_matches(self.project, [Match(supplier, "OURS-1", part=part)])
        if self.random.random() < 0.3:
            undo_matches(self.project, key)
        else:
            self.parts[supplier] = part

    def delete_quote(self):
        if not (files := self.files()):
            return
        supplier = self.random.choice(sorted(files))

        def delete(project):
            deleting.delete_document(project, "quotes", files[supplier].partition("/")[2])

        working = [each.id for each in options_of(self.project) if self.uses[each.id] <= self.prices.keys()]
        if any(supplier in self.uses[key] for key in working):
            with pytest.raises(WouldBreakError):
                carefully(self.project, delete)
            self.check()
            carefully(self.project, delete, is_confirmed=True)
        else:
            carefully(self.project, delete)
        del self.prices[supplier]

    def delete_option(self):
        if options := options_of(self.project):
            self.project.trash.put(self.random.choice(options).path, "An option")

    def restore(self):
        if not (notes := list(self.project.trash)):
            return
        note = self.random.choice(notes)
        if note.place:
            supplier, price = supplier_and_price(self.project.trash.kept(note.id))
            self.prices[supplier], self.names[supplier] = price, self.sent[price]
        deleting.restore(self.project, note.id)

    def zip(self):
        write_zip(self.project, content := io.BytesIO())
        self.project = self.workspace.unzip(content, "purchase.zip")
        # A zip has no trash.
        self.sent = {price: self.sent[price] for price in self.prices.values()}

    def check(self):
        held = [supplier_and_price(self.project.folder / file) for file in self.project.files("quotes")]
        assert sorted(held) == sorted(self.prices.items())
        trash = self.project.trash
        assert {price for _, price in held + [supplier_and_price(trash.kept(n.id)) for n in trash if n.place]} == {
            *self.sent
        }
        catalog = self.project.catalog()
        for option in options_of(self.project):
            suppliers = self.uses[option.id]
            if not suppliers <= self.prices.keys():
                with pytest.raises(InputError, match="has no file"):
                    option.scenario(catalog)
                continue
            reports = quotes_of(option.scenario(catalog), catalog).reports
            read = [(line.supplier, line.price, line.part) for report in reports for line in report.lines]
            assert sorted(read) == [(each, self.prices[each], self.parts.get(each, "")) for each in sorted(suppliers)]


@pytest.mark.parametrize("seed", range(6))
def test_no_option_changes_its_inputs_in_silence(seed, workspace):
    purchase = Purchase(workspace, seed)
    weights = {"upload": 6, "add_option": 2, "match": 2, "delete_quote": 3, "delete_option": 2, "restore": 4, "zip": 1}
    for step in ["upload", "upload", "add_option", *purchase.random.choices(list(weights), weights.values(), k=30)]:
        getattr(purchase, step)()
        purchase.check()
