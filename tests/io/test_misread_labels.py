"""Labelled files that are easy to read wrongly without noticing."""

import json
import re
from pathlib import Path

import pytest
from conftest import ROOT

from nerwin.data.tokens import Vocab
from nerwin.errors import DataError
from nerwin.io import input_files
from nerwin.io.columns.stream import stream_columns
from nerwin.io.corpora import LayoutOptions, read_corpus
from nerwin.tools import check as checks

CASES = ROOT / "tests/cases"
TEXT = "Ada flew to Paris."
ADA = {"start": 0, "end": 3, "label": "PER"}
PARIS = {"start": 12, "end": 17, "label": "LOC"}
PREDICTED = [{"start": 12, "end": 17, "text": "Paris", "label": "ORG", "score": 0.6}]
BOTH = [("Ada", "PER"), ("Paris", "LOC")]
USUAL = [("Mira Holt", "PER"), ("Tartu", "LOC"), ("Brightwell Mills", "ORG"), ("Owen Pike", "PER")]


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads a column file given as text, or JSON Lines given as a list."""
    monkeypatch.chdir(tmp_path)

    def read(content, **options):
        name = "a.txt" if isinstance(content, str) else "a.jsonl"
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        Path(name).write_text(text, "utf-8")
        return read_corpus([name], layout=LayoutOptions(**options))

    return read


def case(name):
    return (CASES / name).read_text("utf-8")


def entities(reading):
    tokens, spans = reading.corpus.tokens, reading.corpus.spans
    return [(" ".join(tokens.words(start, end)), spans.names[kind]) for start, end, kind in zip(*spans[:3])]


def sentences(reading):
    return [" ".join(words) for words in reading.corpus.tokens.sentences()]


def streamed(path):
    blocks = stream_columns(str(path), "utf-8", LayoutOptions())
    return [" ".join(words) for block in blocks for words in block.tokens(Vocab()).sentences()]


def answer(*spans, **fields):
    task = {"text": TEXT, "_input_hash": 1, "_view_id": "ner_manual", "answer": "accept"}
    return task | ({"spans": list(spans)} if spans else {}) | fields


@pytest.mark.parametrize(
    ("name", "count", "expected"),
    [
        ("doccano-corrected.jsonl", 1, BOTH),
        ("prodigy-passes.jsonl", 1, BOTH),
        ("prodigy-other-interface.jsonl", 1, BOTH[:1]),
        ("label-studio-unlabelled-region-min.json", 2, [("Ada", "PER"), ("Bo", "PER")]),
        ("longer-url.jsonl", 1, [("Ada", "PER"), ("Oslo", "LOC")]),
        ("outside-tag-not-O.csv", 3, USUAL),
        ("prefix-without-hyphen.tsv", 3, USUAL),
        ("party-types.conll", 1, [("Ada", "PARTY_A"), ("Bob Inc", "PARTY_B")]),
        ("ids-restart.csv", 2, [("Ada", "PER"), ("Bob", "PER")]),
    ],
)
def test_sentences_and_entities_of_the_cases(name, count, expected):
    reading = read_corpus([str(CASES / name)])
    assert len(sentences(reading)) == count
    assert entities(reading) == expected


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([{"label": []}, {"label": [[0, 3, "PER"]]}], BOTH[:1]),
        ([{"label": [], "Comments": []}], []),
        ([{"labels": [[0, 3, "PER"]]}, {"labels": None}], BOTH[:1]),
        ([answer(ADA, PARIS)], BOTH),
        ([answer()], []),
        ([answer(PARIS, answer="reject"), answer(ADA, _input_hash=2)], BOTH[:1]),
        ([{"spans": [ADA]}], BOTH[:1]),
    ],
)
def test_corrections_win_over_the_predictions_that_were_imported(read, caplog, records, expected):
    assert entities(read([{"text": TEXT, "entities": PREDICTED} | record for record in records])) == expected
    assert "tasks whose 'entities' are set aside" in caplog.text


def test_doccano_relation_projects_keep_their_corrections_in_entities(read):
    corrected = [{"start_offset": 0, "end_offset": 3, "label": "PER"}]
    assert entities(read([{"text": TEXT, "label": [[12, 17, "ORG"]], "entities": corrected}])) == BOTH[:1]


@pytest.mark.parametrize("fields", [{"_input_hash": 1}, {"label": []}, {"data": {"a": 1}}, {"answer": "no"}])
def test_tagged_records_that_nobody_annotated_give_their_entities(read, fields):
    assert entities(read([{"text": TEXT, "entities": PREDICTED} | fields])) == [("Paris", "ORG")]


def test_a_rejected_record_is_skipped_in_any_format(read, caplog):
    records = [{"text": TEXT, "entities": [ADA]}, {"text": TEXT, "entities": [PARIS], "answer": "reject"}]
    assert entities(read(records)) == BOTH[:1]
    assert caplog.messages == ["a.jsonl: rejected tasks skipped: 1"]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([answer(ADA), answer()], BOTH[:1]),
        ([answer(ADA | {"end": 8}), answer(PARIS), answer(ADA)], BOTH),
        ([answer(ADA, PARIS), answer(ADA)], BOTH[:1]),
        ([answer(PARIS | {"label": "ORG"}), answer(PARIS)], BOTH[1:]),
        ([answer(ADA), answer(_view_id="review", view_id="ner_manual", versions=[answer(ADA)])], []),
    ],
)
def test_prodigy_passes_merge_and_corrections_replace(read, caplog, answers, expected):
    reading = read(answers)
    assert entities(reading) == expected
    assert reading.corpus.texts == [TEXT]
    assert re.search("merged|set aside", caplog.text)


@pytest.mark.parametrize(
    "fields",
    [
        {"_view_id": "classification", "label": "TRAVEL", "spans": [PARIS]},
        {"_view_id": "pos_manual", "spans": [ADA | {"label": "NOUN"}]},
        {"_view_id": "blocks", "user_input": "fine"},
        {"_view_id": "review", "view_id": "choice"},
        {"_view_id": None, "options": [], "accept": []},
    ],
)
def test_prodigy_tasks_of_other_interfaces_are_skipped(read, caplog, fields):
    reading = read([answer(ADA), answer(_input_hash=2, **fields)])
    assert entities(reading) == BOTH[:1]
    assert reading.corpus.texts == [TEXT]
    assert caplog.messages == ["a.jsonl: non-entity tasks skipped: 1"]


@pytest.mark.parametrize("unlabelled", [{}, {"labels": []}, {"labels": None}])
@pytest.mark.parametrize("minimal", [False, True])
def test_a_region_without_a_label_is_listed(read, unlabelled, minimal):
    def task(number, *regions):
        if minimal:
            return {"id": number, "text": TEXT, "ner": regions, "annotation_id": number}
        results = [{"from_name": "ner", "type": "labels", "value": region} for region in regions]
        return {"id": number, "data": {"text": TEXT}, "annotations": [{"result": results}]}

    paris = {"start": 12, "end": 17, "text": "Paris"} | unlabelled
    ada = {"start": 0, "end": 3, "text": "Ada", "labels": ["PER"]}
    reading = read([task(1, paris, ada), task(2, ada, paris), task(3, paris)])
    assert entities(reading) == BOTH[:1] * 2
    assert [problem.message for problem in reading.problems] == [
        f"task {number}: 'Paris' at 12-17 is left out: it has no label" for number in (1, 2, 3)
    ]


def test_json_min_warns_where_reviews_may_be_hidden(read, caplog):
    row = {"text": TEXT, "label": [{"start": 0, "end": 3, "labels": ["PER"]}], "annotation_id": 1}
    read([row])
    assert not caplog.messages
    read([row | {"agreement": 100}])
    assert "JSON-MIN does not show which annotations a reviewer rejected" in caplog.text


def test_the_text_is_the_field_that_the_spans_fit(read):
    record = {"summary": "Somebody travelled abroad by aeroplane", "body": TEXT, "label": [ADA, PARIS]}
    assert entities(read([record])) == BOTH
    record = {"title": "今天的新闻很多很多", "body": "张三在北京", "label": [[0, 2, "PER"]]}
    with pytest.raises(DataError, match=r"a.jsonl:1: cannot tell .* 'title' or 'body'"):
        read([record])


@pytest.mark.parametrize("outside", ["OTHER", "NONE", "None", "Outside", "not_entity"])
@pytest.mark.parametrize("prefix", ["", "I-"])
def test_other_words_for_the_outside_tag(read, outside, prefix):
    text = re.sub("\t[BI]", f"\t{prefix}", case("prefix-without-hyphen.tsv"))
    reading = read(text.replace("\tO\n", f"\t{outside}\n"))
    assert entities(reading) == USUAL
    assert f"{outside!r} read as O" in reading.summaries[0]


@pytest.mark.parametrize(
    ("old", "new"), [("to,OTHER", "to,Other."), ("to,OTHER", "to,\uff2fTHER"), ("1,Holt", "\uff11,Holt")]
)
def test_slips_in_typing_an_outside_tag_or_an_id(read, old, new):
    assert entities(read(case("outside-tag-not-O.csv").replace(old, new))) == USUAL


def test_a_first_row_with_its_tag_in_another_case_is_no_header(read):
    reading = read(case("prefix-without-hyphen.tsv").replace("Mira\tBPER", "Mira\tBper"))
    assert sentences(reading)[0].startswith("Mira Holt")


def test_other_is_a_type_beside_o(read):
    assert entities(read("Ada PER\nlikes O\njazz OTHER\nnow O\n")) == [("Ada", "PER"), ("jazz", "OTHER")]


def test_an_unknown_outside_tag_is_told_by_prefixes_or_refused(read):
    text = "word,tag\n" + "Ada,B-PER\nist,SONST\nda,SONST\n\n" * 20
    assert entities(read(text)) == [("Ada", "PER")] * 20
    with pytest.raises(DataError, match=r"a.txt:3: no token has the tag O, and most have 'SONST'"):
        read(text.replace("B-", ""))
    assert len(entities(read(text.replace("B-", ""), scheme="bare"))) == 40


@pytest.mark.parametrize("between", ["", ".", ":", " ", "/"])
@pytest.mark.parametrize("tags", ["BDRUG IDRUG O BDOSE", "BDRUG EDRUG O SDOSE", "BDRUG LDRUG O UDOSE"])
def test_prefixes_without_a_hyphen(read, between, tags):
    tags = [tag if tag == "O" else tag[0] + between + tag[1:] for tag in tags.split()]
    text = "".join(f"{word}\t{tag}\n" for word, tag in zip(["folic", "acid", "at", "5mg"], tags))
    assert entities(read(text + "a\tO\nday\tO\n")) == [("folic acid", "DRUG"), ("5mg", "DOSE")]


@pytest.mark.parametrize(
    "types",
    [
        "PARTY_A PARTY_B PARTY_B",
        "PARTY-A PARTY-B PARTY-B",
        "PERSON_A PERSON_B PERSON_B",
        "PARTY_B",
        "PHASE_I PHASE_II",
        "SIZE_S SIZE_M SIZE_L",
        "B_CELL T_CELL",
        "BRAND ITEM",
        "BAND LAND",
        "LOC MISC EVENT",
    ],
)
def test_types_that_only_resemble_tags(read, types):
    reading = read("".join(f"Ada\t{name}\nand\tO\n" for name in types.split()))
    assert [name for _, name in entities(reading)] == types.split()


@pytest.mark.parametrize("tags", ["S-DRUG S-DOSE DRUG", "DRUG-B DOSE-B DRUG", "PER_B LOC_B ORG"])
def test_a_tag_that_lost_its_letter_does_not_make_the_others_bare(read, tags):
    with pytest.raises(DataError, match=r"a.txt:5: .* is not a tag like the file's others"):
        read("".join(f"Ada\t{tag}\nand\tO\n" for tag in tags.split()))


@pytest.mark.parametrize("header", ["", "source,sentence,word,tag\n", "filename,sentence_id,word,tag\n"])
@pytest.mark.parametrize("name", ["{}.txt", "doc{}1"])
def test_sentence_ids_that_start_again(read, header, name):
    ids = [("a", 1), ("a", 2), ("b", 1), ("c", 1), ("c", 2)]
    rows = ["Ada,B-PER", "left,O", "home,O"]
    reading = read(header + "".join(f"{name.format(file)},{at},{row}\n" for file, at in ids for row in rows))
    assert sentences(reading) == streamed("a.txt") == ["Ada left home"] * 5
    assert reading.corpus.tokens.document_bounds.tolist() == [0, 2, 3, 5]


def test_another_column_parts_sentences_only_where_their_ids_start_again(read):
    header = "sentence,word,tag,source\n"
    assert len(sentences(read(header + "1,Ada,B-PER,a\n1,left,O,b\n2,so,O,b\n2,on,O,b\n"))) == 2
    rows = "".join(f"1,Ada,B-PER,mail{at}\n1,left,O,mail{at}\n" for at in range(30))
    assert sentences(read(header + rows)) == ["Ada left"] * 30


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_repeated_header_starts_a_document(read, start):
    reading = read(f"{start}sentence,word,tag\n1,Ada,PER\n1,left,O\n" * 2)
    assert sentences(reading) == ["Ada left"] * 2
    assert entities(reading) == BOTH[:1] * 2


def test_conllu_multiword_rows_and_empty_nodes_are_not_tokens(read, run, model_path):
    result = run("tag", "--model", model_path, "--from", "conll", "--to", "conll", CASES / "multiword.conllu")
    assert result.stdout.split()[::2] == ["Ada", "can", "not", "go"]
    reading = read("1-2\tdel\t_\n1\tde\tO\n2\tel\tO\n2.1\tes\t_\n3\tCid\tB-PER\n4\t1-0\tO\n")
    assert sentences(reading) == ["de el Cid 1-0"]
    assert "2 multiword or empty-node rows skipped" in reading.summaries[0]
    assert sentences(read("1-1\tAda\tB-PER\n1-2\tleft\tO\n")) == ["Ada left"]


def test_conlleval_boundary(run, read):
    result = run("eval", "--predictions", CASES / "conlleval-boundary.txt")
    assert re.search(r"PER\s+100\.0+\s+100\.0+\s+100\.0+\s+2\b", result.stdout)
    assert sentences(read("Ada -X- I-PER\n-X- -X- O\nBo -X- I-PER\n")) == ["Ada", "Bo"]


@pytest.mark.parametrize("text", [case("multiword.conllu"), "text,label\nAda flew to Paris,travel\n"])
def test_no_column_is_suggested_where_none_would_do(read, text):
    with pytest.raises(DataError) as refusal:
        read(text)
    assert "--" not in str(refusal.value)


def test_a_column_of_words_is_not_taken_as_tags(read):
    with pytest.raises(DataError, match="60 different values"):
        read("".join(f"Word{at}\tlemma{at}\n" for at in range(60)), tag_column=2)


def test_language_prefixes_are_removed(read, monkeypatch):
    plain = read(case("decorated-tokens.txt").replace("en:", "") + "\nre:Invent\tO\n")
    monkeypatch.setattr(input_files, "READ_BYTES", 50)
    reading = read(case("decorated-tokens.txt") + "\nde:re:Invent\tO\n")
    assert sentences(reading) == sentences(plain) == streamed("a.txt")
    assert "language prefixes removed from the tokens" in reading.summaries[0]
    assert "removed" not in plain.summaries[0]


def test_position_digits_are_removed(read):
    reading = read("北0\tB-LOC\n京1\tI-LOC\n20\tO\n01\tO\n年0\tO\n。0\tO\n")
    assert sentences(reading) == ["北 京 2 0 年 。"]
    assert "position digits removed from the tokens" in reading.summaries[0]


@pytest.mark.parametrize("text", ["10 20 30 40", "A4 B2 C7 H1", "http://a http://b http://c", "re:a b c d"])
def test_ordinary_tokens_are_left_alone(read, text):
    assert sentences(read("".join(f"{word}\tO\n" for word in text.split()))) == [text]


def test_check_hashes_each_sentence_a_few_times_however_many_files(run, monkeypatch):
    names = [f"{at}.conll" for at in range(40)]
    for name in names:
        Path(name).write_text(f"Ada B-PER\nleft O\n\n{name} O\n")
    hashed = []
    sequence_keys = checks.sequence_keys
    monkeypatch.setattr(checks, "sequence_keys", lambda *given: hashed.append(1) or sequence_keys(*given))
    problems = json.loads(run("check", "--json", *names).stdout)["problems"]
    assert [problem["file"] for problem in problems if problem["kind"] == "shared-sentence"] == names[1:]
    assert len(hashed) <= len(names)
