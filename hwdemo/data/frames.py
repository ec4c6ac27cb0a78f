"""A pandas DataFrame or a `datasets.Dataset` as a table."""

from typing import Any

from hwdemo.core import InputError
from hwdemo.data.tables import Columns, MissingColumns, Table, from_records


def read_frame(data: Any, columns: Columns) -> Table:
    """Its rows are numbered from 0, by position."""
    name = f"the {type(data).__name__}"
    if hasattr(data, "features") and hasattr(data, "to_pandas"):
        features, data = data.features, data.to_pandas()
        for column, feature in features.items():
            if names := getattr(feature, "names", None):  # a ClassLabel, where -1 marks a row with no label
                data[column] = data[column].map(dict(enumerate(names)) | {-1: "-"})
    if not hasattr(data, "notna") or data.ndim != 2:
        raise InputError(f"The data must be a path, a DataFrame or one split of a Dataset, not {name}.")
    if not data.columns.is_unique:
        raise InputError(f"Two columns of {name} have the same name; keep one of them.")
    records = data.astype(object).where(data.notna(), None).to_dict("records")
    try:
        return Table(name, list(from_records(enumerate(records), columns)))
    except MissingColumns as error:
        raise InputError(f"Cannot read {name}: {error} Name others with text_column= and label_column=.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {name}: {error}") from error
