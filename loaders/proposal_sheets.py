"""An export of proposals, with columns for people to fill in, and whether its other cells came back unchanged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

lazy import xlsxwriter

from kbc.errors import KbcError
from kbc.loaders import exports
from kbc.loaders.cells import clean
from kbc.loaders.exported import EXPORTED
from kbc.loaders.headers import ENDS
from kbc.loaders.sheets import SheetRow
from kbc.records import Answer, Proposal
from kbc.runtime import storage

VERDICT, CORRECTION = "verdict", "correction"
NAMES = ("head_name", "tail_name")
DESCRIPTION = ("confidence", *NAMES, "reason", "kind", "quote", "runners_up")
COLUMNS = (*ENDS, *DESCRIPTION, VERDICT, CORRECTION)
CHOICES = ["accept", "reject"]
ROUNDING = 0.0051  # a spreadsheet may save a confidence with two decimals
WIDTHS = {"relation": 12, "confidence": 11, "reason": 40, "kind": 7, "quote": 40, "runners_up": 28, VERDICT: 10}


def write_proposals(path: Path, proposals: Sequence[Proposal]) -> int:
    rows = list(map(_cells, proposals))
    match path.suffix.lower():
        case ".xlsx":
            _write_workbook(path, rows)
            return len(rows)
        case ".ttl" | ".nt":
            return exports.write_rows(path, [*ENDS, *DESCRIPTION], rows)
    return exports.write_rows(path, COLUMNS, rows)


def runner_up_text(answer: Answer) -> str:
    return f"{answer.name} ({answer.confidence:.2f})"


def unedited(
    rows: list[SheetRow], proposals: Sequence[Proposal], columns: Sequence[str], advice: str
) -> list[SheetRow]:
    """The rows, unless one differs in its triple or in these columns from the proposal that it was exported from.

    A row whose triple is no proposal was decided since, or was edited. Its other cells tell which.
    """
    listed, exported = {row.triple for row in rows}, {}
    unlisted: dict[tuple[str, ...], dict[str, str]] = {}
    for proposal in proposals:
        exported[proposal.triple] = cells = {column: str(value) for column, value in _cells(proposal).items()}
        if proposal.triple not in listed:
            unlisted |= dict.fromkeys(_marks(cells)[: 2 if proposal.single_valued else 1], cells)

    def checked(row: SheetRow) -> SheetRow:
        original = exported.get(row.triple) or next(filter(None, map(unlisted.get, _marks(row.cells))), None)
        if original is None:
            return row
        for column in (*ENDS, *columns):
            if not _same(column, row.cells.get(column, ""), original[column]):
                raise KbcError(
                    f"{row.place}: its {column} is {row.cells[column][:60]!r}, but the proposal's is "
                    f"{original[column][:60]!r}. Nothing was decided. {advice}"
                )
        # Exports without a verdict column did not protect their keys from being cleaned.
        return row if VERDICT in row.cells else replace(row, cells=row.cells | {end: original[end] for end in ENDS})

    return list(map(checked, rows))


def _cells(proposal: Proposal) -> dict[str, object]:
    filled = {"runners_up": "; ".join(map(runner_up_text, proposal.runners_up)), VERDICT: "", CORRECTION: ""}
    filled["quote"] = proposal.quote or ""
    return {column: filled[column] if column in filled else getattr(proposal, column) for column in COLUMNS}


def _marks(cells: Mapping[str, str]) -> list[tuple[str, ...]]:
    """What identifies a row whose keys were edited; and, in a slot with one value, whose tail's name was too."""
    if not all(map(cells.get, (*NAMES, "reason"))):
        return []
    return [
        (*columns, *(clean(cells[column]) for column in columns))
        for columns in ((*NAMES, "reason"), ("head", "relation", "reason"))
    ]


def _same(column: str, cell: str, exported: str) -> bool:
    """A cell that was cleared says nothing, and neither do the runners-up as --json lists them."""
    if not cell or clean(cell) == clean(exported) or (column == "runners_up" and cell.startswith(("[{", "[]", "("))):
        return True
    try:
        number = float(cell.replace(",", ".").removesuffix("%")) / (100 if cell.endswith("%") else 1)
        return column == "confidence" and abs(number - float(exported)) <= ROUNDING
    except ValueError:
        return False


def _write_workbook(path: Path, rows: list[dict[str, object]]) -> None:
    longest = max((len(str(cell)) for row in rows for cell in row.values()), default=0)
    if len(rows) > exports.SHEET_ROWS or longest > exports.SHEET_CELL:
        raise KbcError("The proposals are too many or too long for Excel. Export fewer, or to .csv or .jsonl.")
    with storage.replacing(path, private=False) as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, verdict = book.add_worksheet(EXPORTED), COLUMNS.index(VERDICT)
        as_typed = book.add_format({"num_format": "@"})  # or a correction of 007 would become 7
        sheet.write_row(0, 0, COLUMNS, book.add_format({"bold": True}))
        sheet.freeze_panes(1, len(ENDS))
        for j, column in enumerate(COLUMNS):
            sheet.set_column(j, j, WIDTHS.get(column, 16), as_typed if column == CORRECTION else None)
            for i, value in enumerate((row[column] for row in rows), 1):
                if value != "":
                    (sheet.write_string if isinstance(value, str) else sheet.write_number)(i, j, value)
        # Other words may still be typed.
        drop_down = {"validate": "list", "source": CHOICES, "show_error": False}
        sheet.data_validation(1, verdict, max(len(rows), 1), verdict, drop_down)
