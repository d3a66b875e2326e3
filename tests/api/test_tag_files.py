"""`nerwin tag`: each kind of input and output."""

import csv
import gzip
import io
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import nerwin
from nerwin.api.tag_files import tag_files
from nerwin.io.documents import blocks
from nerwin.io.writers import OUTPUT_KINDS

STORY = "She flew to Paris on Monday.\r\n\r\nLater 😀 she moved to London.\r\n"


@pytest.fixture
def tag(run, model_path):
    return lambda *arguments, stdin=None: run("tag", "--model", model_path, *arguments, stdin=stdin)


@pytest.fixture(scope="module")
def tagger(model_path):
    return nerwin.load(model_path)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout, newline="")))


def found(record):
    return [(entity["text"], entity["label"]) for entity in record["entities"]]


def test_text_is_given_back_with_its_entities_marked(tag):
    result = tag(write("a.txt", STORY), write("b.txt", "no line end"), write("c.txt", "last"))
    marked = STORY.replace("Paris", "[Paris LOC]").replace("London", "[London LOC]")
    assert result.stdout_bytes.decode() == marked + "no line end\nlast\n"


def test_text_gives_a_record_a_sentence_with_its_offset(tag):
    result = tag(write("a.txt", "\ufeff" + STORY), "--to", "jsonl")
    first, second = records(result)
    assert (first["file"], first["offset"], found(first)) == ("a.txt", 0, [("Paris", "LOC")])
    assert (second["offset"], second["text"]) == (STORY.index("Later"), "Later 😀 she moved to London.")
    assert second["entities"][0]["start"] == second["text"].index("London")
    assert re.search(r'"score": [01]\.\d{3}\}', result.stdout)


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.just(" in Paris.\r\n")))
def test_offsets_are_exact_and_no_text_is_lost(tagger, tmp_path_factory, pieces):
    folder, text = tmp_path_factory.getbasetemp(), "A " + "".join(pieces)
    tag_files(tagger, write(folder / "any.txt", text), folder / "any.jsonl")
    written = [json.loads(line) for line in (folder / "any.jsonl").read_text("utf-8").splitlines()]
    for record in written:
        assert text.startswith(record["text"], record["offset"])
        assert all(record["text"][e["start"] : e["end"]] == e["text"] for e in record["entities"])
    assert "".join("".join(record["text"] for record in written).split()) == "".join(text.split())


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_line_gives_one_record(tag, end):
    lines = ["She lives in Paris. He lives in London.", "", "one\u2028line\fstill\x85"]
    written = records(tag("--from", "lines", "--to", "jsonl", stdin=end.join(lines).encode()))
    assert [(record["line"], record["text"]) for record in written] == list(enumerate(lines, 1))
    assert list(map(found, written)) == [[("Paris", "LOC"), ("London", "LOC")], [], []]


def test_a_long_record_is_one_record_with_the_entities_of_the_api(tag, tagger):
    texts = ["In Paris.", "She flew to Paris. Then she went on to London. " * 8000, "", "She is in London."]
    written = records(tag(write("a.lines", "\n".join(texts)), "--to", "jsonl"))
    assert [record["entities"] for record in written] == [[e._asdict() for e in tagger.tag(t)] for t in texts]
    assert len(written[1]["entities"]) > 12_000


def test_tokens_are_kept_as_given(tag):
    given = " She  flew to\tParis . \n\nit's 10\xa0000.\n"
    result = tag("--from", "tokens", "--to", "conll", stdin=given)
    assert result.stdout == "She\tO\nflew\tO\nto\tO\nParis\tB-LOC\n.\tO\n\nit's\tO\n10\xa0000.\tO\n\n"
    first, second = records(tag("--from", "tokens", "--to", "jsonl", stdin=given))
    assert (first["text"], first["entities"][0]["start"], second["line"]) == ("She flew to Paris .", 12, 3)


def test_tokens_may_be_apart_by_other_spaces_alone(tag):
    assert tag("--from", "tokens", stdin="a\xa0b\nc\u3000d\n").stdout == "a b\nc d\n"


@pytest.mark.parametrize("tags", ["", " O"])
def test_conll_is_tagged_afresh(tag, tags):
    given = "\n".join(word and word + tags for word in ["it", "rains", "", "She", "flew", "to", "Paris", ""])
    write("a.conll", given)
    assert (
        tag("a.conll", "--to", "conll").stdout
        == "it\tO\nrains\tO\n\nShe\tO\nflew\tO\nto\tO\nParis\tB-LOC\n\n"
    )
    written = records(tag("a.conll", "--to", "jsonl"))
    assert [(r["line"], r["text"]) for r in written] == [(1, "it rains"), (4, "She flew to Paris")]


def test_json_fields_pass_through_exactly(tag):
    fields = f'"id": {"9" * 5000}, "price": [0.10000000000000000000001, 1e999], "odd": "\\ud83d"'
    write("a.jsonl", f'{{{fields}, "text": "She flew to Paris."}}\n')
    for kind in ("jsonl", "label-studio"):
        assert fields in tag("a.jsonl", "--to", kind).stdout
    (row,) = rows(tag("a.jsonl", "--to", "csv"))
    assert (row["id"], row["price"]) == ("9" * 5000, "[0.10000000000000000000001, 1e999]")


def test_null_and_empty_text_have_no_entities(tag):
    result = tag(write("a.jsonl", '{"text": null}\n\n{"text": ""}\n{"text": NaN}'), "--to", "jsonl")
    assert result.exit_code == 0
    assert [(record["line"], record["entities"]) for record in records(result)] == [(1, []), (3, []), (4, [])]


def test_another_text_field_is_also_given_as_text(tag):
    write("a.csv", 'id,body\n7,"Hello,\r\nI live in Paris."\n')
    (record,) = records(tag("a.csv", "--text-field", "body", "--to", "jsonl"))
    assert (record["id"], record["body"], record["text"]) == ("7", *["Hello,\r\nI live in Paris."] * 2)
    assert record["entities"][-1]["start"] == record["text"].index("Paris")


def test_a_record_keeps_its_own_file_and_line(tag):
    (record,) = records(tag(write("a.jsonl", '{"line": "shoes", "text": "hi"}'), "--to", "jsonl"))
    assert record == {"line": "shoes", "text": "hi", "entities": []}


@pytest.mark.parametrize(
    ("record", "options"),
    [('{"text": "a", "entities": []}', []), ('{"text": "a", "title": "b"}', ["--text-field", "title"])],
)
def test_a_field_that_would_be_overwritten_is_refused(tag, record, options):
    result = tag(write("a.jsonl", record), "--output", write("out.jsonl", "earlier"), *options)
    assert result.exit_code == 1
    assert "a.jsonl:1: the output would overwrite" in result.stderr
    assert Path("out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"text": "cut', "not JSON"),
        ('{"text": "a"} {"text": "b"}', "extra data"),
        ("[1]", "not a JSON object"),
        ('{"body": "a"}', "name one of 'body' with --text-field"),
        ('{"text": 5}', "not a string"),
        pytest.param('{"text": "a", "b": ' + "[" * 200 + "]" * 200 + "}", "nested more", id="deep"),
        pytest.param("[" * 100_000, "nested more", id="deeper"),
    ],
)
def test_a_malformed_record_is_named_and_skipped(tag, bad, cause):
    result = tag(write("a.jsonl", f'{{"text": "a"}}\n{bad}\n{{"text": "c"}}\n'), "--output", "out.jsonl")
    assert result.exit_code == 1
    assert re.match(f"a.jsonl:2: skipped: .*{cause}", result.stderr)
    assert [json.loads(line)["text"] for line in Path("out.jsonl").read_text().splitlines()] == ["a", "c"]


def test_a_wrong_text_field_is_said_briefly_and_replaces_nothing(tag):
    result = tag(write("a.jsonl", '{"body": "a"}\n' * 1000), "--output", write("out.jsonl", "earlier"))
    assert result.stderr.splitlines()[1] == "a.jsonl:2-1000: skipped for the same reason"
    assert (result.exit_code, Path("out.jsonl").read_text()) == (1, "earlier")


def test_a_json_array_is_explained(tag):
    assert "one JSON document" in tag(write("a.json", '[\n{"text": "a"},\n{"text": "b"}\n]')).stderr


def test_a_folder_is_read_in_order_past_its_unreadable_files(tag):
    write("in/b.jsonl", '{"text": "b"}')
    write("in/a.txt", "a")
    write("in/sub/d.csv", "text\nd")
    Path("in/c.txt").write_bytes(b"caf\xe9")
    result = tag("in", "missing.txt", "--to", "jsonl")
    assert [record["text"] for record in records(result)] == ["a", "b", "d"]
    assert result.exit_code == 1
    assert "c.txt:1: skipped: holds a zero byte or bytes that cannot be decoded" in result.stderr
    assert "missing.txt: cannot be read" in result.stderr
    assert tag("in/c.txt", "--encoding", "latin-1").stdout == "café\n"


def test_a_file_that_fails_midway_says_what_was_left(tag):
    Path("a.lines.gz").write_bytes(gzip.compress(b"".join(b"%d\n" % n for n in range(9000)))[:-999])
    result = tag("a.lines.gz")
    tagged = len(result.stdout.splitlines())
    assert tagged > 8000 and f"skipped from line {tagged + 1} on" in result.stderr
    assert "the output is incomplete" in result.stderr.splitlines()[-1]


# For each kind: what opens the file, and a record.
KINDS = {
    "text": (b"", b"%s\n\n"),
    "lines": (b"", b"%s\n"),
    "tokens": (b"", b"%s\n"),
    "jsonl": (b"", b'{"text": "%s"}\n'),
    "csv": (b"note,text\n", b'"two\nlines",%s\n'),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bad", [b"\xe9", b"\xf0\x9f", b"\0"])
def test_an_undecodable_byte_costs_one_record_and_replaces_no_output(tag, kind, bad):
    head, record = KINDS[kind]
    texts = [b"She flew to Paris on day %d ." % n for n in range(2000)]
    before, after = (b"".join(record % text for text in half) for half in (texts[:1000], texts[1000:]))
    Path("a").write_bytes(head + before + record % (b"Caf" + bad) + after)
    result = tag("a", "--from", kind, "--output", "out.jsonl")
    written = Path("out.jsonl").read_bytes()
    found = [json.loads(line)["text"].encode() for line in written.splitlines()]
    assert [text for text in found if text] == texts
    named, last = result.stderr.splitlines()
    assert named.startswith(f"a:{len((head + before).splitlines()) + 1}: skipped: ")
    assert result.exit_code == 1 and "incomplete: 1 line, record or file was skipped" in last

    result = tag("a", "--from", kind, "--output", write("out.jsonl", "earlier"))
    assert (result.exit_code, Path("out.jsonl").read_text()) == (1, "earlier")
    assert "out.jsonl is left as it was" in result.stderr.splitlines()[-1]


def test_raw_text_keeps_its_lines_and_offsets_around_an_undecodable_line(tag):
    data = b"She flew to Paris.\r\nCaf\xe9 one\r\nCaf\xe9 two\r\nShe lives in London.\r\n"
    Path("a.txt").write_bytes(data)
    result = tag("a.txt", "--to", "csv")
    assert [(row["line"], int(row["start"])) for row in rows(result)] == [
        ("1", 12),
        ("4", data.index(b"Lon")),
    ]
    assert "a.txt:2: skipped" in result.stderr and "a.txt:3: skipped" in result.stderr


def test_a_lone_surrogate_in_utf16_costs_one_line(tag):
    Path("a.lines").write_bytes("one\nt\ud800wo\nthree\n".encode("utf-16", "surrogatepass"))
    assert tag("a.lines").stdout == "one\n\nthree\n"


@pytest.mark.parametrize("kind", KINDS)
def test_utf16_without_a_mark_is_refused_whole(tag, kind):
    result = tag("--from", kind, stdin="text\nShe flew to Paris.\n".encode("utf-16-le"))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "if it is UTF-16" in result.stderr


def test_an_undecodable_header_is_refused(tag):
    assert "-:1: the header holds" in tag("--from", "csv", stdin=b"caf\xe9,text\n1,a\n").stderr


def test_a_malformed_record_keeps_an_earlier_output_too(tagger, tmp_path):
    source, output = write(tmp_path / "a.jsonl", '{"text": "a"}\nbad\n'), write(tmp_path / "out.txt", "")
    assert tag_files(tagger, source, output) == 1
    write(source, '{"text": "b"}\nbad\n')
    with pytest.raises(nerwin.NerwinError, match="left as it was"):
        tag_files(tagger, source, output)
    assert output.read_text() == "a\n"


def test_quotes_in_plain_tsv_are_text(tag):
    path = ROOT / "tests/cases/plain-quotes.tsv"
    result = tag(path, "--to", "jsonl")
    assert result.exit_code == 0
    given = [line.split("\t") for line in path.read_text().splitlines()[1:]]
    assert [[record["id"], record["text"]] for record in records(result)] == given and len(given) == 4


def test_a_row_below_a_header_with_an_index_is_not_the_header(tag):
    path = ROOT / "tests/cases/pandas-index.csv"
    result = tag(path)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "no header row has a column 'text'" in result.stderr and "choose from type, body" in result.stderr
    assert len(tag(path, "--text-field", "body").stdout.splitlines()) == 2


def test_tsv_output_has_the_cells_of_csv(tag):
    write("a.jsonl", json.dumps({"note": 'a\t"b",\nc', "sum": "=1", "text": "She flew to Paris."}))
    write("b.txt", STORY)
    tag("a.jsonl", "b.txt", "--output", "out.tsv")
    with Path("out.tsv").open(newline="", encoding="utf-8") as file:
        written = list(csv.DictReader(file, delimiter="\t"))
    assert written == rows(tag("a.jsonl", "b.txt", "--to", "csv")) and len(written) == 3


@pytest.mark.parametrize("name", ["out.arrow", "out.XLSX", "out.xml.gz"])
def test_an_extension_of_a_format_that_is_not_written_needs_to(tag, name):
    result = tag("--output", name, stdin=STORY)
    assert (result.exit_code, Path(name).exists()) == (2, False) and "does not write" in result.stderr
    assert tag("--output", name, "--to", "jsonl", stdin=STORY).exit_code == 0


def test_no_model_and_no_corpus_of_the_model_is_replaced(run, model_path):
    shutil.copy(model_path, "other.bin")
    shutil.copy(ROOT / "data/dev.conll", "dev.conll")
    data = {"train": str(ROOT / "data/test.conll"), "dev": "dev.conll"}
    nerwin.train({"data": data, "training": {"epochs": 1}}).save("model.nerwin")
    for name in ("other.bin", "dev.conll"):
        before = Path(name).read_bytes()
        with pytest.raises(nerwin.NerwinError, match="name another output"):
            tag_files(nerwin.load(), write("a.txt", STORY), name)
        assert Path(name).read_bytes() == before


def test_csv_rows_say_where_each_entity_is_in_its_file(tag, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 30_000)
    text = STORY * 1500
    written = rows(tag(write("a.txt", text), "--to", "csv"))
    assert list(written[0]) == ["file", "line", "start", "end", "text", "label", "score"]
    assert [int(row["line"]) for row in written] == [n for n in range(1, 4501) if n % 3 != 2]
    assert all(text[int(row["start"]) : int(row["end"])] == row["text"] for row in written)


def test_csv_rows_carry_every_other_field_and_no_formula(tag):
    given = [
        {"label": "=1+1", "n": -5, "text": "She flew to Paris."},
        {"text": "She is in London.", "new": 1},
    ]
    first, second = rows(tag(write("=a.jsonl", "\n".join(map(json.dumps, given))), "--to", "csv"))
    assert (first["file"], first["label"], first["input_label"], first["n"]) == (
        "'=a.jsonl",
        "LOC",
        "'=1+1",
        "-5",
    )
    assert (first["other_fields"], second["other_fields"], second["line"]) == ("", '{"new": 1}', "2")


def test_long_fields_are_not_repeated_without_end(tag):
    record = {"text": "She flew to Paris. " * 100, "html": "x" * 1_000_000}
    result = tag(write("a.jsonl", json.dumps(record)), "--to", "csv")
    assert (result.exit_code, rows(result)) == (1, [])
    assert "a.jsonl:1: skipped: its fields are too long" in result.stderr


def test_label_studio_output_is_one_array_of_predictions(tag, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1)
    tag(write("a.txt", STORY), write("b.csv", "id,text\n7,hello"), "--output", "tasks.json")
    first, _, third = json.loads(Path("tasks.json").read_text("utf-8"))
    (region,) = first["predictions"][0]["result"]
    assert region["value"] == {"start": 12, "end": 17, "text": "Paris", "labels": ["LOC"]}
    assert third["data"] == {"file": "b.csv", "line": 2, "id": "7", "text": "hello"}


def test_label_studio_tasks_are_those_of_the_format_in_the_models_field_names(tagger, tmp_path):
    fields = {"from_name": 'n"er', "to_name": "story", "data_key": "body"}
    renamed = type(tagger)(replace(tagger.model, fields=fields))
    texts = ['"She" flew from Paris to London.', "", "She lives in London."]
    source = write(tmp_path / "a.lines", "\n".join(texts))
    tag_files(renamed, source, tmp_path / "a.json")
    tasks = json.loads((tmp_path / "a.json").read_bytes())
    for line, (task, text) in enumerate(zip(tasks, texts, strict=True), 1):
        found, control = tagger.tag(text), {"from_name": 'n"er', "to_name": "story", "type": "labels"}
        values = [{"start": e.start, "end": e.end, "text": e.text, "labels": [e.label]} for e in found]
        result = [
            {"id": f"e{at}", **control, "value": value, "score": found[at].score}
            for at, value in enumerate(values)
        ]
        lowest = {"score": min(e.score for e in found)} if found else {}
        assert task == {
            "data": {"file": str(source), "line": line, "body": text},
            "predictions": [{"model_version": "nerwin", "result": result, **lowest}],
        }


@pytest.mark.parametrize("kind", ["text", "lines", "tokens", "conll", "jsonl", "csv"])
@pytest.mark.parametrize("to", [kind for kind in OUTPUT_KINDS if kind != "parquet"])
@pytest.mark.parametrize("given", ["", " \n"])
def test_empty_input_is_no_fault(tag, kind, to, given):
    result = tag("--from", kind, "--to", to, stdin=given)
    assert (result.exit_code, result.stderr) == (0, "")
    assert to != "label-studio" or len(json.loads(result.stdout)) == (kind == "lines" and bool(given))


def test_min_score_goes_by_the_score_shown(tag):
    write("a.lines", "She flew to Paris.\nAsk Zorblat about Quux Frob.\nShe lives in London with Vrenni.")

    def scores(*options):
        return [float(row["score"]) for row in rows(tag("a.lines", "--to", "csv", *options))]

    best = max(every := scores())
    assert scores("--min-score", best) == [score for score in every if score == best] != every
    assert tag("a.lines", "--min-score", "50").exit_code == 2


def test_types_are_renamed_and_filtered(tag, tagger):
    write("a.lines", "Maria Okafor flew to Paris.")
    assert tag("a.lines").stdout == "[Maria Okafor PER] flew to [Paris LOC].\n"
    assert (
        tag("a.lines", "--map", "PER=LOC", "--map", "LOC=O").stdout == "[Maria Okafor LOC] flew to Paris.\n"
    )
    options = ("--map", "LOC=PLACE", "--types", "PLACE")
    assert tag("a.lines", *options, "--to", "conll").stdout.split()[1::2] == [*"OOOO", "B-PLACE", "O"]
    [entity] = records(tag("a.lines", *options, "--to", "jsonl", "--explain"))[0]["entities"]
    assert (entity["label"], entity["explanation"]["token"]) == ("PLACE", "Paris")
    assert (
        "--types: the model has no type 'loc'; did you mean 'LOC'?" in tag("a.lines", "--types", "loc").stderr
    )

    nerwin.tag_files(tagger, "a.lines", "out.txt", rename={"LOC": "PLACE"}, types=["PLACE"])
    assert Path("out.txt").read_text() == "Maria Okafor flew to [Paris PLACE].\n"


def test_an_output_that_is_an_input_is_refused(run, model_path):
    shutil.copy(model_path, "model.nerwin")
    write("in/a.txt", STORY)
    for source, output in [("in/a.txt", "./in/a.txt"), ("in", "in/a.txt"), ("in", "model.nerwin")]:
        assert run("tag", source, "--output", output).exit_code == 2
    assert Path("in/a.txt").read_bytes().decode() == STORY


def test_a_new_output_in_the_input_folder_is_not_read(tag):
    write("in/a.txt", STORY)
    assert tag("in", "--output", "in/z.jsonl.gz").exit_code == 0
    assert len(gzip.decompress(Path("in/z.jsonl.gz").read_bytes()).splitlines()) == 2


def test_json_output_holds_no_raw_control(tag):
    text = "a\x1b[2J\x7f\x9b\u2028b"
    result = tag(write("a.jsonl", json.dumps({"text": text}, ensure_ascii=False)), "--to", "jsonl")
    assert result.stdout.rstrip("\n").isprintable()
    assert records(result)[0]["text"] == text
