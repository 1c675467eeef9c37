"""Parquet, without pandas."""

import io
from collections.abc import Iterator

import pyarrow
import pyarrow.parquet
from pyarrow import types

from kbc.errors import KbcError
from kbc.loaders.records import read_records
from kbc.loaders.source import Part, Source
from kbc.loaders.text import check_size


def read_parquet(source: Source) -> list[Part]:
    return [read_records(Part(str(source.path), "Parquet", "row"), enumerate(parquet_records(source), 1), source)]


def parquet_records(source: Source) -> Iterator[dict[str, object]]:
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(source.data), coerce_int96_timestamp_unit="us")
        sizes = [file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)]
        check_size(source.path, max(sum(sizes), 8 * file.metadata.num_rows * file.metadata.num_columns))
        yield from _records(file)
    except (pyarrow.ArrowException, OSError, OverflowError) as error:
        raise KbcError(f"{source.path} is a truncated or damaged Parquet file. Write or copy it again.") from error


def _records(file: pyarrow.parquet.ParquetFile) -> Iterator[dict[str, object]]:
    titles = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    for batch in file.iter_batches(columns=titles):
        columns = [x if (plain := _plain(x.type)) == x.type else x.cast(plain, safe=False) for x in batch.columns]
        for row in zip(*(column.to_pylist() for column in columns), strict=True):
            yield dict(zip(batch.schema.names, row, strict=True))


def _plain(kind: pyarrow.DataType) -> pyarrow.DataType:
    """Python has no nanoseconds, and would spell the float32 0.1 with 17 digits. A zoned time is given in UTC."""
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us")
    if types.is_duration(kind) or types.is_time64(kind):
        return pyarrow.duration("us") if types.is_duration(kind) else pyarrow.time64("us")
    if types.is_float32(kind):
        return pyarrow.string()
    if types.is_struct(kind):
        return pyarrow.struct([field.with_type(_plain(field.type)) for field in kind])
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return kind if (item := _plain(kind.value_type)) == kind.value_type else pyarrow.large_list(item)
    return kind
