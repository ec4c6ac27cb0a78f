"""Read the wanted columns of a table, as people save one."""

import csv
import gzip
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet

from hwdemo.errors import InputError

FORMATS = (".csv", ".tsv", ".jsonl", ".parquet")
SEPARATORS = ",\t;|"

Columns = Sequence[Sequence[str]]  # for each wanted column, the names that it may have
Row = tuple[int, list[Any]]  # a row's number in its file, and its cells


def table_format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_table(path: Path, columns: Columns) -> list[Row]:
    """The wanted cells of every row that is not empty."""
    kind = table_format(path)
    if kind not in FORMATS:
        raise InputError(f"Cannot read {path}: the formats are {', '.join(FORMATS)}.")
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read()
        if kind == ".parquet":
            records = pyarrow.parquet.read_table(io.BytesIO(content)).to_pylist()
            return list(_from_records(enumerate(records, 1), columns))
        text = content.decode("utf-8-sig")
        return list(_from_records(_json_lines(text), columns) if kind == ".jsonl" else _from_delimited(text, columns))
    except UnicodeDecodeError as error:
        raise InputError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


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
            raise ValueError(f"row {number} needs {_needs(columns)}.")
        yield number, [cells[i] for i in places]


def _from_delimited(text: str, columns: Columns) -> Iterator[Row]:
    lines = list(io.StringIO(text, newline=""))
    for skipped, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            header = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])
            if places := _locate(header, columns):
                for number, cells in _split_rows(lines[skipped:], skipped, separator):
                    if not all(map(is_blank, cells[len(header) :])):
                        raise ValueError(f"row {number} has more cells than the header. Put its text in quotes.")
                    if not all(map(is_blank, cells)):
                        yield number, [cells[i] if i < len(cells) else None for i in places]
                return
    raise ValueError(f"it needs a header row with {_needs(columns)}.")


def _split_rows(lines: list[str], skipped: int, separator: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [(skipped + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        if separator != "\t":
            raise ValueError(f"row {skipped + reader.line_num} has a stray quotation mark ({error}).") from error
    # Plain TSV, such as GLUE's, has no quoting: its quotation marks are text.
    return [(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(lines, skipped + 1)]
