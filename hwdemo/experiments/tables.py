"""Read the wanted columns of a table, as people save one."""

import csv
import gzip
import io
import itertools
import json
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from hwdemo.errors import InputError

FORMATS = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
SEPARATORS = ",\t;|"
MOST_UNPACKED = 2_000_000  # bytes, for an upload
SHEET_ROWS = 2**20  # as many as Excel has

Columns = Sequence[Sequence[str]]  # for each wanted column, the names that it may have
Row = tuple[int, list[Any]]  # a row's number in its file, and its cells


class MissingColumns(InputError):
    pass


def table_format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_table(path: Path, columns: Columns, upload: bytes | None = None) -> list[Row]:
    """The wanted cells of every row that is not empty. For an upload, `path` is only its name."""
    kind, most_bytes = table_format(path), None if upload is None else MOST_UNPACKED
    if kind not in FORMATS:
        raise InputError(f"Cannot read {path.name}: the formats are {', '.join(FORMATS)}.")
    try:
        with path.open("rb") if upload is None else io.BytesIO(upload) as source:
            file = gzip.GzipFile(fileobj=source) if path.suffix.lower() == ".gz" else source
            content = file.read(most_bytes + 1 if most_bytes else -1)
        _check_size(len(content), most_bytes)
        if kind == ".parquet":
            return list(_from_records(enumerate(_parquet_records(content, most_bytes), 1), columns))
        if kind == ".xlsx":
            return _from_workbook(content, columns, most_bytes)
        text = content.decode("utf-8-sig")
        return list(_from_records(_json_lines(text), columns) if kind == ".jsonl" else _from_delimited(text, columns))
    except UnicodeDecodeError as error:
        raise InputError(f"Cannot read {path.name}: it is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, EOFError, ValueError, RecursionError, zlib.error, csv.Error) as error:
        kind_of_error = MissingColumns if isinstance(error, MissingColumns) else InputError
        raise kind_of_error(f"Cannot read {path.name}: {getattr(error, 'strerror', None) or error}") from error


def _check_size(size: int, most_bytes: int | None) -> None:
    if most_bytes and size > most_bytes:
        raise ValueError(f"it unpacks to more than {most_bytes:,} bytes.")


def _parquet_records(content: bytes, most_bytes: int | None) -> Iterator[Any]:
    import pyarrow.parquet

    file, size = pyarrow.parquet.ParquetFile(io.BytesIO(content)), 0
    _check_size(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)), most_bytes)
    for batch in file.iter_batches(batch_size=16 if most_bytes else 4096):  # repeated values are stored once
        size += batch.nbytes + len(batch)
        _check_size(size, most_bytes)
        yield from batch.to_pylist()


def _from_workbook(content: bytes, columns: Columns, most_bytes: int | None) -> list[Row]:
    import openpyxl

    sheets = {}
    try:
        _check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()), most_bytes)
        with warnings.catch_warnings(action="ignore"):  # about styles
            for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs store wrong ones, which would hide rows
                rows = enumerate(itertools.islice(sheet.values, SHEET_ROWS), 1)
                sheets[sheet.title] = [
                    (number, list(cells)) for number, cells in rows if any(c is not None for c in cells)
                ]
    except ValueError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl share no base class
        raise ValueError("it is not an xlsx workbook, or it is damaged.") from error
    tables = {}
    for title, sheet_rows in sheets.items():
        for skipped, (_, header) in enumerate(sheet_rows, 1):
            if places := _locate([str(cell) for cell in header], columns):
                tables[title] = list(_pick(sheet_rows[skipped:], places))
                break
    if len(tables) > 1:
        raise ValueError(f"the sheets {' and '.join(map(repr, tables))} both hold such a table; keep one of them.")
    if not tables:
        raise MissingColumns(f"it needs a header row with {_needs(columns)}.")
    return tables.popitem()[1]


def _pick(rows: Iterable[Row], places: list[int]) -> Iterator[Row]:
    for number, cells in rows:
        if not all(map(is_blank, cells)):
            yield number, [cells[i] if i < len(cells) else None for i in places]


def is_blank(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def _locate(header: Sequence[str], columns: Columns) -> list[int] | None:
    names = [name.strip().casefold() for name in header]
    found = [[i for i, name in enumerate(names) if name in wanted] for wanted in columns]
    if not all(found):
        return None
    for places in found:
        if len(places) > 1:
            raise ValueError(f"it has the columns {' and '.join(repr(header[i]) for i in places)}; keep one of them.")
    return [places[0] for places in found]


def _needs(columns: Columns) -> str:
    return " and ".join(f"a column named {' or '.join(wanted)}" for wanted in columns)


def _json_lines(text: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except ValueError as error:
                raise ValueError(f"row {number} is not JSON ({error}).") from error


def _from_records(records: Iterator[tuple[int, Any]], columns: Columns) -> Iterator[Row]:
    for number, record in records:
        if not isinstance(record, dict):
            raise ValueError(f"row {number} is not a JSON object.")
        cells = list(record.values())
        if all(map(is_blank, cells)):
            continue
        places = _locate(list(record), columns)
        if places is None:
            raise MissingColumns(f"row {number} needs {_needs(columns)}.")
        yield number, [cells[i] for i in places]


def _from_delimited(text: str, columns: Columns) -> Iterator[Row]:
    lines = list(io.StringIO(text, newline=""))
    for skipped, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            header = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])
            if places := _locate(header, columns):
                rows = _split_rows(lines[skipped:], skipped, separator)
                for number, cells in rows:
                    if not all(map(is_blank, cells[len(header) :])):
                        raise ValueError(f"row {number} has more cells than the header. Put its text in quotes.")
                return _pick(rows, places)
    raise MissingColumns(f"it needs a header row with {_needs(columns)}.")


def _split_rows(lines: list[str], skipped: int, separator: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [(skipped + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        if separator != "\t":
            raise ValueError(f"row {skipped + reader.line_num} has a stray quotation mark ({error}).") from error
    # Plain TSV, such as GLUE's, has no quoting: its quotation marks are text.
    return [(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(lines, skipped + 1)]
