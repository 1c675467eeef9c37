"""Files in which each row is a question or a decision. All rows count, or the file is refused."""

import io
import re
import zipfile
from dataclasses import fields
from pathlib import Path

from kbc.errors import KbcError
from kbc.loaders.formats import read_parts
from kbc.loaders.source import Part, Source
from kbc.loaders.triples import Reading
from kbc.records import Proposal, Triple

_OWN_COLUMNS = {field.name for field in fields(Proposal)}
_VERDICT_TITLE = re.compile(r"accept|reject|approv|decision|verdict|keep|correct|采纳|接受|通过|是否|对错|保留|正确")
_MARKS = "y yes n no x ok true false 1 0 keep drop accept reject ✓ ✔ √ × ✗ ✘ 是 否 对 错 要 不要 接受 拒绝 通过"
# In Excel's and OpenDocument's XML. The workbook reader does not tell which rows are hidden.
_HIDDEN_ROW = re.compile(rb'<row [^>]*hidden="(?:1|true)"|<table:table-row [^>]*visibility="(?:filter|collapse)"')


def read_questions(path: Path, open_end: str) -> list[Triple]:
    """`open_end` stands in for a missing head or tail."""
    source = Source(path, open_end=open_end)
    return _listed(source, read_parts(source))


def read_decisions(path: Path) -> list[Triple]:
    """People also choose rows by filtering or marking them, and would be surprised to have all decided."""
    source = Source(path)
    parts = read_parts(source)
    advice = "kbc decides every row in the file, so delete the rows that you do not mean."
    if _hides_rows(source.data):
        raise KbcError(f"{path} has hidden or filtered rows. {advice}")
    for title, cells in (column for part in parts for column in part.ignored.items()):
        marks = {cell.casefold() for cell in cells} <= {"", *_MARKS.split()}
        if len(cells) > 1 and title not in _OWN_COLUMNS and (marks or _VERDICT_TITLE.search(title.casefold())):
            raise KbcError(f"{path} seems to mark its rows in the column {title}. {advice} Then delete that column.")
    return _listed(source, parts)


def _listed(source: Source, parts: list[Part]) -> list[Triple]:
    reading = Reading()
    facts = reading.add_parts(source.path, parts)
    if reading.skipped:
        raise KbcError(f"{reading.notes[-1]}. Complete or delete those rows.")
    return facts.decode(facts.triples)


def _hides_rows(data: bytes) -> bool:
    if not data.startswith(b"PK\x03\x04"):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return any(_HIDDEN_ROW.search(archive.read(name)) for name in archive.namelist() if name.endswith(".xml"))
