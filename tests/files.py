"""Small files of each kind, and what kbc reads from them."""

import io
import json
import zipfile

import pyarrow
import pyarrow.parquet
import xlsxwriter

from kbc.loaders.triples import Reading


def lines(rows, separator=","):
    return "".join(separator.join(str(cell or "") for cell in row) + "\n" for row in rows)


def workbook(*sheets, merged=None):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
            if merged:
                sheet.merge_range(*merged)
    return file.getvalue()


def parquet(records):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file := io.BytesIO())
    return file.getvalue()


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def read_all(tmp_path, files, **options):
    reading = Reading(**{"split_lists": True} | options)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        reading.add_file(tmp_path / name)
    facts = reading.facts()
    return set(facts.decode(facts.triples)), reading


def read(tmp_path, name, content, **options):
    return read_all(tmp_path, {name: content}, **options)
