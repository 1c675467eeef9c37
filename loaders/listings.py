"""Files in which each row is a question, a decision or a fact to remove. All rows count, or the file is refused."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path

from kbc.errors import KbcError
from kbc.loaders.cells import clean
from kbc.loaders.formats import read_parts
from kbc.loaders.headers import DETAIL_COLUMNS, ENDS
from kbc.loaders.proposal_sheets import COLUMNS, CORRECTION, DESCRIPTION, NAMES, VERDICT, unedited
from kbc.loaders.sheets import read_sheet
from kbc.loaders.source import Part, Source
from kbc.loaders.triples import Reading
from kbc.loaders.verdicts import read_verdicts
from kbc.records import Proposal, Triple, Verdict
from kbc.runtime.wording import quoted

_OWN_COLUMNS = {*COLUMNS, *(field.name for field in fields(Proposal))}
# In Excel's and OpenDocument's XML. The workbook reader does not tell which rows are hidden.
_HIDDEN_ROW = re.compile(rb'<row [^>]*hidden="(?:1|true)"|<table:table-row [^>]*visibility="(?:filter|collapse)"')


def read_questions(path: Path, open_end: str) -> list[Triple]:
    """`open_end` stands in for a missing head or tail."""
    source = Source(path, open_end=open_end)
    return _listed(source, read_parts(source), Reading())


def read_decisions(path: Path, proposals: Sequence[Proposal]) -> list[Triple]:
    """People also choose rows by filtering, marking or editing them, and would be surprised to have all decided."""
    source = Source(path)
    sheet = read_sheet(source)
    advice = (
        "--file decides every row as kbc exported it. To decide row by row, fill in the columns verdict and "
        f"correction, and run `kbc decide {quoted(path)}`."
    )
    if not sheet.has_header:
        return _plain_list(source, list(sheet.titles), Reading(), advice, wide=False)
    _refuse_marks(source, [title for title in sheet.titles if title not in _OWN_COLUMNS], advice)
    for place in sheet.others:
        raise KbcError(f"{place} was not exported by kbc. {advice}")
    for row in sheet.rows:
        if column := next((c for c in (VERDICT, CORRECTION) if clean(row.cells.get(c, ""))), None):
            raise KbcError(f"{row.place} has a {column}. {advice}")
    advice += " If kbc has proposed anew since the export, export again."
    return [row.triple for row in unedited(sheet.rows, proposals, DESCRIPTION, advice)]


def read_decided_sheet(path: Path, proposals: Sequence[Proposal]) -> tuple[list[Verdict], int]:
    """The verdicts, and how many rows have none. Other columns are the user's own."""
    sheet = read_sheet(Source(path))
    if not sheet.has_header or sheet.titles.keys().isdisjoint((VERDICT, CORRECTION)):
        raise KbcError(
            f"{path} needs the columns head, relation, tail and verdict. Give the column that holds your verdicts that "
            "title, or start from `kbc export proposals.xlsx --what proposals`."
        )
    advice = "Restore the cell, and write the right value in the column correction."
    rows = unedited(sheet.rows, proposals, NAMES, advice)
    verdicts = read_verdicts(rows, {proposal.triple: proposal for proposal in proposals})
    return verdicts, len({row.triple for row in rows}) - len(verdicts)


def read_removals(path: Path) -> list[Triple]:
    """As `import` reads them."""
    source = Source(path)
    advice = "kbc removes every fact in the file, so delete the rows that you do not mean, and any other column."
    return _plain_list(source, list(read_sheet(source).titles), Reading(split_lists=True), advice, wide=True)


def _plain_list(source: Source, titles: list[str], reading: Reading, advice: str, wide: bool) -> list[Triple]:
    """`wide` allows a table with a column for each relation."""
    parts = read_parts(source)
    if not wide and any(part.subject for part in parts):
        raise KbcError(f"{source.path} is no list of head, relation, tail. {advice}")
    others = [title for title in titles if title not in (*ENDS, *DETAIL_COLUMNS)] if len(titles) > len(ENDS) else []
    _refuse_marks(source, [*others[::-1], *(title for part in parts for title in part.ignored)], advice)
    return _listed(source, parts, reading)


def _refuse_marks(source: Source, other_columns: Iterable[str], advice: str) -> None:
    if _hides_rows(source.data):
        raise KbcError(f"{source.path} has hidden or filtered rows. {advice}")
    for title in other_columns:
        raise KbcError(f"{source.path} has a column {title}, which may mark its rows. {advice}")


def _listed(source: Source, parts: list[Part], reading: Reading) -> list[Triple]:
    facts = reading.add_parts(source.path, parts)
    if reading.skipped:
        raise KbcError(f"{reading.notes[-1]}. Complete or delete those rows.")
    return facts.decode(facts.triples)


def _hides_rows(data: bytes) -> bool:
    if not data.startswith(b"PK\x03\x04"):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return any(_HIDDEN_ROW.search(archive.read(name)) for name in archive.namelist() if name.endswith(".xml"))
