import gzip
import json

import datasets
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from hwdemo import InputError
from hwdemo.core import TASKS, Input
from hwdemo.data.loading import Layout, discover_task, load_splits

TEXTS, LABELS = ["fine, “warm” film", "NA"], [1, 0]
JSON_LINES = "".join(json.dumps({"sentence": t, "label": n}) + "\n" for t, n in zip(TEXTS, LABELS, strict=True))


def read(path, content=None):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    split = load_splits(TASKS["sst2"], path, "test")["test"]
    return [row.text for row in split.texts], split.labels


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text,label\n"fine, “warm” film",1\nNA,0\n'),
        ("a.CSV", "\ufeffMy reviews\r\n\r\nID;Label;Text\r\n1;Positive;fine, “warm” film\r\n;;\r\n2;NEGATIVE;NA\r\n"),
        ("a.csv", 'text, label,\r"fine, “warm” film", 1.0,\rNA, 0,\r'),
        ("a.tsv", "sentence\tlabel\nfine, “warm” film \t1\nNA\t0"),
        ("a.jsonl", "\n" + JSON_LINES.replace("label", "Label")),
        ("a.jsonl.gz", gzip.compress(JSON_LINES.encode(), mtime=0)),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert read(tmp_path / name, content) == (TEXTS, LABELS)


def test_parquet_in_a_folder(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"text": TEXTS, "label": LABELS}), tmp_path / "Test.parquet")
    assert read(tmp_path) == (TEXTS, LABELS)


def test_quotation_marks_in_plain_tsv_are_text(tmp_path):
    assert read(tmp_path / "a.tsv", 'text\tlabel\n"so" bad\t0\n"open\t1\n') == (['"so" bad', '"open'], [0, 1])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\ngood,1\n\nbad,7\n", "row 4: Unknown label '7'"),
        ("a.csv", "text,label\n,0\n", "row 2: The text is empty"),
        ("a.csv", "text,label\ngood, fine,1\n", "row 2 has more cells"),
        ("a.csv", 'text,label\n"good,1\nbad,0\n', "stray quotation mark"),
        ("a.csv", "review,stars\ngood,1\n", "a column named sentence or text"),
        ("a.csv", "text,sentence,label\na,b,1\n", "keep one of them"),
        ("a.csv", "text,label\n", "has no rows"),
        ("a.csv", b"text,label\n\x81\x8d,0\n", "not text in UTF-8"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{oops\n', "row 2 is not JSON"),
        ("a.parquet", "junk", "Cannot read"),
        ("a.xlsx", "junk", "not an xlsx workbook"),
        ("a.doc", "", "the formats are"),
        ("missing.csv", None, "no file or folder"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content)


def test_the_hub_is_the_default_and_its_test_labels_come_from_setfit(monkeypatch):
    def load_dataset(name, split):
        column = {("stanfordnlp/sst2", "train"): "sentence", ("SetFit/sst2", "test"): "text"}[name, split]
        return datasets.Dataset.from_dict({column: TEXTS, "label": LABELS})

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    splits = load_splits(TASKS["sst2"], None, "train", optional=["test"])
    assert [([row.text for row in split.texts], split.labels) for split in splits.values()] == [(TEXTS, LABELS)] * 2
    with pytest.raises(InputError, match="Could not fetch the data set stanfordnlp/sst2"):
        load_splits(TASKS["sst2"], None, "validation")


def test_the_hubs_rows_without_an_agreed_label_are_left_out_and_counted(monkeypatch, capsys):
    table = datasets.Dataset.from_dict({"premise": ["a", "b"], "hypothesis": ["c", "d"], "label": [-1, 2]})
    monkeypatch.setattr(datasets, "load_dataset", lambda name, split: table)
    split = load_splits(TASKS["snli"], None, "test")["test"]
    assert (split.texts, split.labels) == ([Input("d", "b")], [2]) and "Left out 1 of" in capsys.readouterr().err


def test_a_workbook_as_people_save_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Rows")
    for row in (["My reviews"], [], [None, " TEXT", "Label"], [1, TEXTS[0], "Positive"], [], [2, TEXTS[1], 0.0]):
        sheet.append(row)
    book.save(tmp_path / "a.XLSX")
    assert read(tmp_path / "a.XLSX") == (TEXTS, LABELS)
    sheet.append([3, "odd", "neutral"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="row 7: Unknown label 'neutral'"):
        read(tmp_path / "a.xlsx")
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="the sheets 'Rows' and 'Rows Copy'"):
        read(tmp_path / "a.xlsx")


def test_options_name_other_columns(tmp_path):
    (tmp_path / "a.csv").write_text("Text,First,Second,Gold\nno,a dog runs,it moves,Entailment\n")
    split = load_splits(TASKS["snli"], tmp_path / "a.csv", "test", layout=Layout("SECOND", "gold", "first"))["test"]
    assert (split.texts, split.labels) == ([Input("it moves", "a dog runs")], [0])


@pytest.mark.parametrize(
    ("cells", "named", "labels", "numbers"),
    [
        (["Spam", "ham ", "SPAM"], None, ("ham", "spam"), [1, 0, 1]),
        (["3", "1.0", "2"], None, ("1", "2", "3"), [2, 0, 1]),
        (["1", "0", "High"], ["Low", "High"], ("low", "high"), [1, 0, 1]),
    ],
)
def test_a_users_own_classes(tmp_path, cells, named, labels, numbers):
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(f"word,{cell}\n" for cell in cells))
    task = discover_task("mine", tmp_path / "a.csv", Layout(), named)
    assert (task.labels, task.pair) == (labels, False)
    assert load_splits(task, tmp_path / "a.csv", "train")["train"].labels == numbers


def test_a_stray_full_stop_makes_no_new_class(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na,ham\nb,spam\nc,Spam.\n")
    with pytest.raises(InputError, match=r"'spam' and 'spam\.'"):
        discover_task("mine", tmp_path / "a.csv", Layout())
