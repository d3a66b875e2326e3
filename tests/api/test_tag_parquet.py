"""`nerwin tag` from and to Parquet, with the real pyarrow."""

import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import imported_by

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

TEXTS = ["She flew to Paris.", None, "", "Née in London, she flew to Paris."]


@pytest.fixture
def tag(run, model_path):
    return lambda *arguments, **options: run("tag", "--model", model_path, *arguments, **options)


def records(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def rows(path="out.parquet"):
    return pq.read_table(path).to_pylist()


def rich_table():
    columns = {
        "id": pa.array([1, 2, None, 4], pa.int16()),
        "body": TEXTS,
        "kind": pa.array(["a", "b", "a", None]).dictionary_encode(),
        "when": pa.array([datetime(2020, 1, 2, 3, 4, 5), None, None, None], pa.timestamp("ms")),
        "price": [Decimal("1.50"), None, None, None],
        "ratio": [0.5, float("inf"), None, None],
        "blob": [b"\xff", None, None, None],
        "nested": [{"days": [date(2020, 1, 2)]}, None, None, None],
    }
    return pa.table(columns, metadata={"made by": "a test"})


def test_columns_keep_their_types_and_a_null_text_stays_null(tag):
    pq.write_table(rich_table(), "in.parquet")
    assert tag("in.parquet", "--text-field", "body", "-o", "out.parquet").exit_code == 0
    written, original = pq.read_table("out.parquet"), pq.read_table("in.parquet")
    assert written.column_names == ["file", "line", *original.column_names, "entities"]
    assert written.select(original.column_names).equals(original, check_metadata=True)
    assert written["line"].to_pylist() == [1, 2, 3, 4]
    entities = written["entities"].to_pylist()
    assert entities == [
        one["entities"] for one in records(tag("in.parquet", "--text-field=body", "--to=jsonl"))
    ]
    assert entities[1:3] == [[], []]
    assert [TEXTS[3][one["start"] : one["end"]] for one in entities[3]][-2:] == ["London", "Paris"]


def test_columns_become_json_fields(tag):
    pq.write_table(rich_table(), "in.parquet")
    result = tag("in.parquet", "--text-field", "body", "--to", "jsonl")
    first, second, *_ = records(result)
    del first["entities"]
    assert first == {
        "file": "in.parquet", "line": 1, "id": 1, "body": TEXTS[0], "kind": "a",
        "when": "2020-01-02T03:04:05.000", "price": 1.5, "ratio": 0.5, "blob": "/w==",
        "nested": {"days": ["2020-01-02"]}, "text": TEXTS[0],
    }  # fmt: skip
    assert '"price": 1.50,' in result.stdout
    assert (second["body"], second["ratio"], second["entities"]) == (None, None, [])


@pytest.mark.parametrize("kind", ["text", "jsonl", "conll", "csv", "label-studio"])
def test_the_output_is_that_of_the_same_records_in_jsonl(tag, kind):
    table = pa.table({"id": range(len(TEXTS)), "text": TEXTS})
    Path("in").write_text(
        "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in table.to_pylist()), "utf-8"
    )
    expected = tag("in", "--from", "jsonl", "--to", kind).stdout
    pq.write_table(table, "in")
    assert tag("in", "--from", "parquet", "--to", kind).stdout == expected


@pytest.mark.parametrize("name", ["a.txt", "a.lines", "a.tokens"])
def test_text_gives_the_records_of_jsonl(tag, name):
    Path(name).write_text("She flew to Paris .\n\nNée in London .\n", "utf-8")
    assert tag(name, "-o", "out.parquet").exit_code == 0
    assert rows() == records(tag(name, "--to", "jsonl"))


def test_other_records_give_columns_of_text_and_lose_no_field(tag):
    lines = ['{"id": 1.50, "text": "\\ud800 in Paris", "entities": []}', '{"text": null, "late": true}']
    Path("a.jsonl").write_text("\n".join(lines))
    Path("b.txt").write_text("hello")
    assert tag("a.jsonl", "b.txt", "-o", "out.parquet").exit_code == 0
    written = pq.read_table("out.parquet").to_pydict()
    assert written.pop("entities")[0][-1]["start"] == len("\ud800 in ")
    assert written == {
        "file": ["a.jsonl", "a.jsonl", "b.txt"],
        "line": [1, 2, None],
        "offset": [None, None, 0],
        "id": ["1.50", None, None],
        "text": ["\ufffd in Paris", None, "hello"],
        "input_entities": ["[]", None, None],
        "other_fields": [None, '{"late": true}', None],
    }


def test_a_folder_from_spark_with_columns_that_differ(tag):
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    pq.write_table(pa.table({"text": ["a"], "n": [None], "only": [True]}), "parts/1.parquet")
    pq.write_table(pa.table({"n": [3], "text": pa.array(["b"], pa.large_string())}), "parts/2.parquet")
    assert tag("parts", "-o", "out.parquet").exit_code == 0
    assert [(row["text"], row["n"], row["only"]) for row in rows()] == [("a", None, True), ("b", 3, None)]

    pq.write_table(pa.table({"n": ["three"], "text": ["c"]}), "parts/3.parquet")
    assert "3.parquet: its columns do not fit" in tag("parts", "-o", "out.parquet").stderr
    assert len(rows()) == 2


def test_a_table_without_rows_keeps_its_columns(tag):
    pq.write_table(rich_table().slice(0, 0), "in.parquet")
    assert tag("in.parquet", "--text-field", "body", "-o", "out.parquet").exit_code == 0
    assert pq.read_schema("out.parquet").field("id").type == pa.int16()
    assert rows() == []


@pytest.mark.parametrize("workers", [1, 2])
def test_a_large_table_goes_through_in_batches(tag, monkeypatch, workers):
    monkeypatch.setattr("nerwin.io.writers.parquet.ROW_GROUP_BYTES", 100_000)
    table = pa.table({"id": range(24_000), "text": [f"Flight {n} went to Paris." for n in range(24_000)]})
    pq.write_table(table, "in.parquet", row_group_size=5000)
    assert tag("in.parquet", "-o", "out.parquet", "--workers", workers).exit_code == 0
    written = pq.read_table("out.parquet")
    assert written.select(["id", "text"]).equals(table)
    assert written["line"].to_pylist() == list(range(1, 24_001))
    assert pq.ParquetFile("out.parquet").num_row_groups > 2


def test_the_most_uncertain_sentences_keep_their_fields(tag):
    pq.write_table(pa.table({"id": [7], "text": ["Zorblax met Quuxley in Vorn."]}), "in.parquet")
    assert tag("in.parquet", "--uncertain", 1, "-o", "out.parquet").exit_code == 0
    assert [(row["line"], row["id"]) for row in rows()] == [(1, "7")]


def test_a_row_that_is_not_text_is_skipped(tag):
    pq.write_table(pa.table({"id": [1, 2, 3], "text": [b"a", b"\xff", b"c"]}), "in.parquet")
    result = tag("in.parquet", "-o", "out.parquet")
    assert result.exit_code == 1
    assert "in.parquet:2: skipped: the text is not valid UTF-8" in result.stderr
    assert [(row["line"], row["id"]) for row in rows()] == [(1, 1), (3, 3)]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["id", "body"], "no column 'text'; name one of 'body' with --text-field"),
        (["text", "body"], "the column 'text' holds int64, not text"),
        (["text", "text"], "has several columns named 'text'"),
    ],
)
def test_a_wrong_column_is_named(tag, names, message):
    pq.write_table(pa.table([[1], ["a"]], names), "in.parquet")
    result = tag("in.parquet", "-o", "out.parquet")
    assert f"in.parquet: {message}" in result.stderr
    assert (result.exit_code, Path("out.parquet").exists()) == (1, False)


def test_what_cannot_be_parquet_is_refused(tag):
    Path("in.parquet").write_text("id,text\n1,hello\n")
    failed = tag("in.parquet", "--to", "parquet")
    assert "in.parquet: cannot be read as Parquet" in failed.stderr
    assert failed.stdout_bytes == b""
    assert "No such file" in tag("missing.parquet").stderr
    assert "a pipe will not do" in tag("--from", "parquet", stdin="PAR1").stderr
    assert "leave out .gz" in tag("in.parquet", "-o", "out.parquet.gz").stderr


def test_pandas_is_not_imported(model_path, tmp_path):
    pq.write_table(pa.table({"id": [1], "text": ["She flew to Paris."]}), tmp_path / "in.parquet")
    modules = imported_by(
        "tag", tmp_path / "in.parquet", "--model", model_path, "-o", tmp_path / "out.parquet"
    )
    assert "pyarrow" in modules
    assert "pandas" not in modules
