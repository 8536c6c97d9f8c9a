"""Files that come into a project. Each is read first, and is a new document or the revision of one."""

import datetime as dt
from pathlib import Path
from typing import NamedTuple

from planner import phrases
from planner.errors import InputError
from planner.inputs.catalog.tables import load_catalog
from planner.inputs.fields import squeezed
from planner.inputs.scenario.sheet import read_drafts
from planner.storage.reading import is_saved_plan
from planner.workspace import storage
from planner.workspace.documents import (
    Document,
    Revision,
    documents_on,
    owner_of,
    record,
    rename_in_options,
    revisions_on,
    with_current_files,
)
from planner.workspace.matches import fit_to_catalog
from planner.workspace.options import SavedOption, Values, add_option, change_options, files_at, with_files
from planner.workspace.project import MATCHES, Project, Shelf
from planner.workspace.reading import WITH_LINES, FileFacts, Upload, aside, contents_of

MOST_SCENARIOS = 50


class Stored(NamedTuple):
    """``replaced`` is the file that it takes the place of, and ``undo`` where that is in the trash."""

    file: str
    replaced: str = ""
    undo: str = ""
    remark: str = ""
    is_new: bool = True


def have_one_supplier(one: FileFacts, other: FileFacts) -> bool:
    return bool(one.suppliers) and set(map(squeezed, one.suppliers)) == set(map(squeezed, other.suppliers))


def _namesakes(name: str, documents: list[Document]) -> list[Document]:
    return [
        document
        for document in documents
        if name.casefold() in (document.current.uploaded_as.casefold(), document.current.name.casefold())
    ]


def _revised_by(project: Project, shelf: Shelf, path: Path, contents: FileFacts, on: list[Document]) -> Document | None:
    """The document that an upload revises: one of its name or quote number, and from its supplier if it has one."""
    candidates = _namesakes(path.name, on)
    unnamed = [each for each in candidates if project.holds(each.current.file) and not each.current.contents.suppliers]
    if shelf == "quotes" and unnamed and not contents.suppliers:
        raise InputError(
            f"{path}: the project has a quote of this name, and neither names its supplier. "
            "If this is its revision, use Replace there. If not, call the file after its supplier"
        )
    if shelf in WITH_LINES:
        # One quote number may cover several alternative BOMs, so it identifies only a quote.
        if shelf == "quotes" and contents.reference:
            candidates += [each for each in on if each.current.contents.reference == contents.reference]
        candidates = [each for each in candidates if have_one_supplier(contents, each.current.contents)]
    return max(candidates, key=lambda each: project.holds(each.current.file), default=None)


def free_file(project: Project, shelf: Shelf, name: str, documents: list[Document], own: Document | None) -> str:
    """A name on the shelf that no document but ``own`` has ever had."""
    taken = {file for document in documents for file in document.files}
    taken |= {f"{note.place}/{note.name}" for note in project.trash}
    others = {file.casefold() for file in taken.difference(own.files if own else ())}
    suffix = Path(name).suffix
    stem = phrases.untaken(Path(name).stem, lambda stem: f"{shelf}/{stem}{suffix}".casefold() in others, "{} ({})")
    return f"{shelf}/{stem}{suffix}"


def _from(revision: Revision) -> str:
    return phrases.series(revision.contents.suppliers) or Path(revision.name).stem


def _about_its_supplier(new: Revision, earlier: Document | None, others: list[Revision]) -> str:
    if not new.contents.suppliers and Path(new.name).stem != Path(new.uploaded_as).stem:
        return f"It names no supplier, so it is kept as {_from(new)}'s."
    if earlier and squeezed(_from(new)) != squeezed(_from(earlier.current)):
        return (
            f"It is from {_from(new)}: matches and terms that you gave for {_from(earlier.current)} do not hold for it."
        )
    if not earlier and (namesake := next((each for each in others if each.uploaded_as == new.uploaded_as), None)):
        return f"It is from {_from(new)}, and {namesake.name} from {_from(namesake)}, so both are kept."
    return ""


def _among_catalogs(project: Project, file: str) -> str:
    names = [Path(each).name for each in project.files("catalogs")]
    at = names.index(Path(file).name)
    sentences = []
    if under := names[:at]:
        sentences.append(f"Where they differ, it wins over {phrases.first_few(under)}.")
    if over := names[at + 1 :]:
        sentences.append(f"It gives way to {phrases.first_few(over)}.")
    return " ".join(sentences)


def _lay_catalog(project: Project, file: str, replaces: str) -> None:
    """Puts a catalog in the place of the one that it replaces, or else on top."""
    # Those that were put in the folder by hand keep their places too.
    for name in project.files("catalogs"):
        project.note("catalogs", name, after=name)
    project.note("catalogs", file, after=replaces)


def retire(project: Project, revision: Revision, successor: str) -> str:
    """Moves a revision that gives way to another into the trash, and gives its key there."""
    what = f"{revision.title}, revision {revision.number}"
    return project.trash.put(project.folder / revision.file, what, Path(successor).name, revision.model_dump())


def store(project: Project, shelf: Shelf, upload: Upload, replaces: str = "") -> Stored:
    """Adds a document, or revises the one that the upload is identified with or that ``replaces`` names."""
    with project.lock, aside(project, upload, shelf) as path:
        documents = documents_on(project, shelf)
        held = project.files(shelf)
        for namesake in () if replaces else _namesakes(path.name, documents):
            file = namesake.current.file
            if file in held and storage.fingerprint(project.folder / file) == storage.fingerprint(path):
                return Stored(file, is_new=False)
        if shelf in WITH_LINES:
            fit_to_catalog(project)
        contents = contents_of(project, shelf, path)
        earlier = owner_of(replaces, documents) if replaces else _revised_by(project, shelf, path, contents, documents)
        replaced = earlier.current.file if earlier and earlier.current.file in held else ""
        if shelf == "catalogs":
            load_catalog(
                *dict.fromkeys([*(path if file == replaced else project.folder / file for file in held), path])
            )
        name = path.name
        if earlier and shelf in WITH_LINES and not (contents.suppliers or earlier.current.contents.suppliers):
            # Its supplier goes by the file's name, and matches and terms go by that supplier.
            name = Path(replaced).stem + path.suffix
        revision = Revision(
            file=free_file(project, shelf, name, documents, earlier),
            number=earlier.revisions + 1 if earlier else 1,
            uploaded_as=path.name,
            added=dt.datetime.now().astimezone(),
            contents=contents,
        )
        undo = _put_in_place(project, revision, earlier, upload.content)
        remark = _among_catalogs(project, revision.file) if shelf == "catalogs" else ""
        if shelf in WITH_LINES:
            others = [document.current for document in documents if document.current.file in held]
            remark = _about_its_supplier(revision, earlier, others)
        return Stored(revision.file, replaced, undo, remark)


def _put_in_place(project: Project, revision: Revision, earlier: Document | None, content: bytes) -> str:
    """Makes a revision the one in use, and gives the key in the trash of the one before."""
    replaced = earlier.current if earlier and project.holds(earlier.current.file) else None
    if is_catalog := revision.file.startswith("catalogs/"):
        _lay_catalog(project, revision.file, replaced.file if replaced else "")
    undo = retire(project, replaced, revision.file) if replaced else ""
    storage.write(project.folder / revision.file, content)
    record(project, earlier.at(revision) if earlier else Document.starting_with(revision))
    if earlier:
        rename_in_options(project, earlier.current.file, revision.file)
    if is_catalog:
        fit_to_catalog(project)
    return undo


def from_the_same_supplier(project: Project, shelf: Shelf, upload: Upload) -> list[str]:
    """The files that an upload may be the revision of."""
    if shelf not in WITH_LINES:
        return []
    with aside(project, upload) as path:
        contents = contents_of(project, shelf, path)
    return [each.file for each in revisions_on(project, shelf) if have_one_supplier(contents, each.contents)]


def use_in_every_option(project: Project, quote: str) -> list[SavedOption]:
    def with_it(option: SavedOption) -> Values:
        prices = files_at(option.values, "prices")
        return option.values if quote in prices else option.values | {"prices": [*prices, quote]}

    return list(change_options(project, with_it))


def add_scenarios(project: Project, upload: Upload) -> list[SavedOption]:
    """An option for each, as the file has it. A file that it names stands for the project's file of that name."""
    with aside(project, upload) as path:
        if is_saved_plan(path):
            raise InputError(f"{path}: is a saved plan, not a scenario. To extend it, upload it as an existing fabric")
        if len(drafts := read_drafts(path)) > MOST_SCENARIOS:
            raise InputError(f"{path}: holds {len(drafts):,} scenarios, and the page takes at most {MOST_SCENARIOS}")
        if problems := [problem for draft in drafts for problem in draft.problems]:
            raise InputError(problems)

    def own(shelf: Shelf, name: str) -> str:
        name = storage.file_name(name)
        return MATCHES if name in (MATCHES, *project.noted("matches")) else f"{shelf}/{name}"

    options = [add_option(project, with_current_files(project, with_files(draft.values, own))) for draft in drafts]
    for option in options:
        option.keep_original(path.name, upload.content)
    return options
