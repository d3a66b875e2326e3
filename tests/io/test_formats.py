"""Each format in the table is found and read with no option."""

import gzip
import json
import sys
import tracemalloc
import zlib
from collections import Counter
from pathlib import Path

import pytest
from conftest import ROOT, imported_by
from corpus_forms import FORMS, TEXT_FORMS, USUAL, WEBANNO_TOP, dataset, sentences, write_form

import nerwin
from nerwin.errors import ConfigError, DataError
from nerwin.io.corpora import KINDS, LayoutOptions, read_corpus, read_values

CASES = ROOT / "tests" / "cases"
THE_USUAL = {"LOC": 1, "ORG": 1, "PER": 2}
FOUND = [("Mira Holt", "PER"), ("Malmö", "LOC"), ("Brightwell Mills", "ORG"), ("Owen", "PER")]


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read_content(content, name="a.txt", kind=None, **options):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus([name], layout=LayoutOptions(**options), kind=kind)

    monkeypatch.chdir(tmp_path)
    return read_content


def found(reading):
    tokens, spans = reading.corpus.tokens, reading.corpus.spans
    return [(" ".join(tokens.words(start, end)), spans.names[kind]) for start, end, kind in zip(*spans[:3])]


def text_of(name, count=3):
    return TEXT_FORMS[name][1](sentences(count))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *(
            (name, {"sentences": 3, "entities": THE_USUAL})
            for name in (
                "spacy-pairs.json",
                "python-literal.py",
                "spacy-docbin.spacy",
                "token-and-tag-lists.jsonl",
                "other-span-json.json",
                "label-studio-csv.csv",
                "conllu-misc.conllu",
                "webanno-tsv.tsv",
                "inline-markup.txt",
            )
        ),
        ("brat.ann", {"documents": 1, "entities": THE_USUAL}),
        ("brat.txt", {"documents": 1, "entities": THE_USUAL}),
        ("label-studio-nested-data.json", {"tokens": 5, "entities": {"PER": 1}}),
        ("type-with-space.conll", {"entities": {"Company Name": 1, "LOC": 1, "PER": 2}}),
        ("space-in-space-separated.txt", {"sentences": 2, "entities": {"LOC": 1, "PER": 1}}),
        ("hipe-sentences.tsv", {"documents": 2, "sentences": 6, "entities": {"LOC": 2, "ORG": 2, "PER": 4}}),
        ("no-sentence-breaks.csv", {"sentences": 108}),
    ],
)
def test_cases_that_were_refused_or_badly_read(run, name, expected):
    if name.endswith(".spacy"):
        pytest.importorskip("spacy")
    report = json.loads(run("check", CASES / name, "--json").stdout)
    assert {key: report[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "line", "entities"), [("one-bad-span.jsonl", 4, 4), ("one-bad-row.conll", 60, 12)]
)
def test_cases_with_one_bad_place(run, name, line, entities):
    report = json.loads(run("check", CASES / name, "--json").stdout)
    assert sum(report["entities"].values()) == entities
    assert line in [problem["line"] for problem in report["problems"] if problem["kind"] != "rare-type"]


@pytest.mark.parametrize("name", FORMS)
def test_each_form_is_found_and_read(tmp_path, name):
    path = write_form(tmp_path, name, USUAL)
    for kind in (None, FORMS[name]):
        reading = read_corpus([path], kind=kind)
        assert reading.summaries[0].startswith(f"{path}: {FORMS[name]},")
        assert found(reading) == FOUND
        words = [word for word in reading.corpus.tokens.words() if word != "Notes"]  # PubTator's title
        assert Counter(word for one in USUAL for word in one.words) <= Counter(words)
        assert not reading.problems


def test_the_forms_cover_the_table():
    assert set(KINDS) - set(FORMS.values()) == {"conll", "doccano", "prodigy"}  # which have their own tests


@pytest.mark.parametrize("name", TEXT_FORMS)
def test_each_form_as_windows_saves_it_through_gzip_and_a_pipe(run, read, name):
    text = text_of(name).replace("\r\n", "\n").replace("\n", "\r\n")
    assert found(read(gzip.compress(text.encode("utf-16")), f"{name}.gz")) == FOUND
    assert (
        json.loads(run("check", "-", "--json", stdin=text.encode("utf-8-sig")).stdout)["entities"]
        == THE_USUAL
    )


def work_of_reading(path):
    """The number of calls, and the peak of memory."""
    calls = Counter()
    tracemalloc.start()
    sys.setprofile(lambda frame, event, argument: calls.update([event]))
    try:
        read_corpus([path])
        return calls.total(), tracemalloc.get_traced_memory()[1]
    finally:
        sys.setprofile(None)
        tracemalloc.stop()


@pytest.mark.parametrize("name", FORMS)
def test_work_and_memory_grow_linearly(tmp_path, name):
    paths = []
    for count in (60, 240):
        (tmp_path / str(count)).mkdir()
        paths.append(write_form(tmp_path / str(count), name, sentences(count)))
    read_corpus(paths[:1])  # imports, and compiles patterns
    small, large = map(work_of_reading, paths)
    assert large[0] < 4.2 * small[0] and large[1] < 5 * small[1]


def test_a_column_file_imports_no_other_reader():
    modules = imported_by("check", ROOT / "data" / "dev.conll")
    assert not [name for name in modules if name.startswith(("nerwin.io.formats.", "nerwin.io.annotated"))]
    assert not modules & {"yaml", "pyarrow", "spacy", "nerwin.io.unknown"}


def test_train_and_eval_take_any_format(run):
    write_form(".", "script.py", sentences(60))
    write_form(".", "inception.tsv", USUAL)
    assert run("train", "script.py", "--set", "training.networks=1").exit_code == 0
    assert json.loads(run("eval", "inception.tsv", "--json").stdout)["f1"] > 0.9


# Overriding the choice


def test_the_config_names_the_format_and_the_fields(tmp_path):
    records = [
        {"a": one.text, "b": "other " * 9, "c": [{"i": i, "j": j, "k": k} for i, j, k in one.spans]}
        for one in sentences(30)
    ]
    path = tmp_path / "corpus.dat"
    path.write_text(json.dumps(records))
    layout = {"format": "jsonl", "fields": "text=a, spans=c, start=i, end=j, label=k"}
    tagger = nerwin.train({"data": {"train": str(path), "layout": layout}, "training": {"epochs": 1}})
    assert sorted(tagger.labels) == ["LOC", "ORG", "PER"]


def test_init_keeps_the_format_in_the_config(run):
    write_form(".", "names.train", USUAL)
    assert "format: opennlp" in run("init", "names.train", "--from", "opennlp", "--output", "-").stdout


def test_fields_choose_among_lists_of_tags(read):
    records = [{"w": ["Ada", "left"], "coarse": ["B-PER", "O"], "fine": ["B-poet", "O"]}]
    assert found(read(records, fields="tokens=w,tags=fine")) == [("Ada", "poet")]
    with pytest.raises(DataError, match="name them with --fields"):
        read(records)
    with pytest.raises(ConfigError, match="did you mean 'tags'"):
        read(records, fields="tag=fine")
    with pytest.raises(ConfigError, match="did you mean 'pubtator'"):
        read(records, format="pubtater")


def test_two_lists_of_spans_are_not_guessed_between(read):
    records = [{"text": "Ada left", "mine": [[0, 3, "PER"]], "yours": [[0, 3, "ORG"]]}]
    with pytest.raises(DataError, match="spans=mine"):
        read(records)
    assert found(read(records, fields="spans=yours")) == [("Ada", "ORG")]


def test_numeric_tags_need_names(read):
    records = [{"tokens": ["Ada", "left"], "ner_tags": [1, 0]}] + [{"tokens": ["a"], "ner_tags": [0]}] * 50
    with pytest.raises(DataError, match=r"a.txt:1: the tag '1' is a number.*--tag-names"):
        read(records)
    reading = read(records, tag_names="O,B-PER")
    assert found(reading) == [("Ada", "PER")] and not reading.problems


def test_records_in_memory():
    assert found(read_values([(one.words, one.tags) for one in USUAL], "examples")) == FOUND
    assert found(read_values([(one.text, one.spans) for one in USUAL], "examples")) == FOUND


# What is particular to a format


def test_python_is_not_run(read):
    call = "    (open('ran', 'w').name, {'entities': []}),\n"
    reading = read(text_of("script.py").replace("\n]\n", f"\n{call}]\nopen('ran', 'w')\n"), "a.py")
    assert found(reading) == FOUND and not Path("ran").exists()


def test_python_with_a_name_for_the_label(read):
    text = "LABEL = 'PET'\nDATA = [('Cats purr', {'entities': [(0, 4, LABEL)]})]\n"
    assert found(read(text)) == [("Cats", "PET")]


def test_tokens_that_look_like_code_or_lists_are_still_columns(read):
    reading = read("Ada\tB-PER\nx=[[1],[2]]\tO\n['a','b']\tO\n,['O','O']\tO\n")
    assert reading.corpus.tokens.words() == ["Ada", "x=[[1],[2]]", "['a','b']", ",['O','O']"]


def test_quotes_are_text_in_a_plain_tsv(read):
    reading = read("text\tentities\n\"Ada left\t[(1, 4, 'PER')]\nBo came\t[(0, 2, 'PER')]\n")
    assert reading.corpus.texts == ['"Ada left', "Bo came"] and len(found(reading)) == 2


def test_an_annotator_s_spans_count_before_lists_that_were_imported(read):
    record = {"text": "Ada left", "tokens": ["Ada", "left"], "ner_tags": ["B-ORG", "O"]}
    assert found(read([record | {"label": [[0, 3, "PER"]]}])) == [("Ada", "PER")]


def test_a_space_between_the_attributes_of_conllu(read):
    assert (
        found(read(text_of("treebank.conllu").replace("No|NE=", "No NE=").replace("SpaceAfter=No ", "", 1)))
        == FOUND
    )


def test_an_entity_joins_the_sentences_that_a_tool_has_marked(read):
    hipe = text_of("hipe.tsv").replace("Mira\tB-PER\t_\t_", "Mira\tB-PER\t_\tEndOfSentence")
    webanno = text_of("inception.tsv").replace("\n2-2\t", "\n\n#Text=Holt\n2-2\t")
    for text in (hipe, webanno):
        assert found(read(text)) == FOUND and read(text).corpus.tokens.sentence_count == 3


def test_retyped_headers_and_moved_columns(read):
    hipe = "My corpus\n" + text_of("hipe.tsv").replace("TOKEN\tNE-COARSE-LIT", "Token \t Ne-Coarse-Lit")
    assert read(hipe).corpus.tokens.sentence_count == 3 and not read(hipe).problems
    assert len(read(text_of("label-studio.csv").replace("annotation_id", "Annotation ID")).corpus.texts) == 3
    assert found(read("tokens,tags,tags\n['Ada'],['B-PER'],['O']\n")) == [("Ada", "PER")]
    assert found(read("labels,text\nB-PER O O,Ada left early\n")) == [("Ada", "PER")]


def test_rasa_s_folder(tmp_path):
    write_form(tmp_path, "nlu.yml", USUAL)
    (tmp_path / "stories.yml").write_text("stories:\n- story: a\n  steps:\n  - intent: tell\n")
    assert found(read_corpus([str(tmp_path)])) == FOUND


def test_a_list_for_testing_is_not_trained_on(read, caplog):
    text = text_of("script.py") + "TEST_DATA = [('Bo left', {'entities': [(0, 2, 'PER')]})]\n"
    assert found(read(text, "a.py")) == FOUND
    assert "held-out records in 'TEST_DATA' set aside: 1" in caplog.text


def test_the_splits_of_a_saved_dataset_are_not_mixed(tmp_path):
    splits = {"train": dataset(USUAL), "test": dataset(USUAL[:1])}
    pytest.importorskip("datasets").DatasetDict(splits).save_to_disk(tmp_path)
    with pytest.raises(DataError, match=r"name one of them: .*test, .*train"):
        read_corpus([str(tmp_path)])
    assert found(read_corpus([str(tmp_path / "train")])) == FOUND


def test_parquet_of_spans_from_a_data_frame(tmp_path):
    polars = pytest.importorskip("polars")
    spans = [[{"start": a, "end": b, "label": kind} for a, b, kind in one.spans] for one in USUAL]
    polars.DataFrame({"text": [one.text for one in USUAL], "entities": spans}).write_parquet(tmp_path / "a")
    assert found(read_corpus([str(tmp_path / "a")])) == FOUND


@pytest.mark.parametrize("as_columns", [False, True])
def test_parquet_of_spans_with_numbered_labels(tmp_path, as_columns):
    datasets = pytest.importorskip("datasets")
    number = datasets.Value("int32")
    span = {"start": number, "end": number, "label": datasets.ClassLabel(names=["LOC", "ORG", "PER"])}
    features = {"text": datasets.Value("string"), "marks": datasets.Sequence(span) if as_columns else [span]}
    rows = [{"text": one.text, "marks": [dict(zip(span, own)) for own in one.spans]} for one in USUAL]
    for row in rows if as_columns else ():
        row["marks"] = {key: [mark[key] for mark in row["marks"]] for key in span}
    datasets.Dataset.from_list(rows, datasets.Features(features)).to_parquet(tmp_path / "a.parquet")
    assert found(read_corpus([str(tmp_path / "a.parquet")])) == FOUND


def test_csv_as_datasets_writes_it(tmp_path):
    dataset(USUAL).to_csv(tmp_path / "a.csv")
    layout = LayoutOptions(tag_names="O,B-PER,I-PER,B-LOC,I-LOC,B-ORG,I-ORG")
    assert found(read_corpus([str(tmp_path / "a.csv")], layout=layout)) == FOUND


@pytest.mark.parametrize("name", ["train.spacy", "train.parquet"])
def test_a_binary_file_that_is_cut_short_or_too_large(tmp_path, monkeypatch, name):
    path = write_form(tmp_path, name, USUAL)
    with monkeypatch.context() as patch:
        patch.setattr("nerwin.io.formats.docbin.MAX_BYTES", Path(path).stat().st_size + 1)
        patch.setattr("nerwin.io.record_files.arrow.MAX_BYTES", 100)
        with pytest.raises(DataError, match="save it in parts"):
            read_corpus([path])
    Path(path).write_bytes(Path(path).read_bytes()[:-20])
    with pytest.raises(DataError, match=r"not a whole DocBin|cannot be read as Parquet"):
        read_corpus([path])


@pytest.mark.parametrize(
    ("name", "library", "extra"), [("a.spacy", "spacy.tokens", "spacy"), ("a.parquet", "pyarrow", "parquet")]
)
def test_a_missing_extra_is_named(read, monkeypatch, name, library, extra):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(DataError, match=rf'pip install ".\[{extra}\]"'):
        read(b"PAR1", name)


def test_what_a_docbin_leaves_unknown_is_not_learned_as_outside(tmp_path):
    spacy = pytest.importorskip("spacy")
    known, partly, unknown, grouped = spacy.blank("en").pipe(["Ada met Bo"] * 4)
    known.ents = [known.char_span(0, 3, "PER")]
    partly.set_ents([partly.char_span(0, 3, "PER")], default="missing")
    grouped.spans["sc"] = [grouped.char_span(8, 10, "PER")]
    spacy.tokens.DocBin(docs=[known, partly, unknown, grouped]).to_disk(tmp_path / "a.spacy")
    reading = read_corpus([str(tmp_path / "a.spacy")])
    assert found(reading) == [("Ada", "PER"), ("Bo", "PER")] and len(reading.corpus.texts) == 2


def test_a_brat_folder_is_one_corpus(tmp_path, caplog):
    for name in ("a.ann", "b.ann", "c.ann"):
        write_form(tmp_path, name="story.ann", all_=USUAL)
        for ending in (".ann", ".txt"):
            (tmp_path / "story").with_suffix(ending).rename((tmp_path / name).with_suffix(ending))
    (tmp_path / "annotation.conf").write_text("[entities]\nPER\n")
    (tmp_path / "unopened.txt").write_text("Bo left.")
    (tmp_path / "c.txt").unlink()
    reading = read_corpus([str(tmp_path)])
    assert found(reading) == FOUND * 2 and len(reading.summaries) == 1
    assert [Path(file).name for file in reading.corpus.files] == ["a.ann", "b.ann"]
    assert "annotation.conf, unopened.txt" in caplog.text and "c.txt, is missing" in caplog.text


def test_brat_fragments_and_a_byte_order_mark(read):
    Path("a.txt").write_bytes("\ufeffNew\nYork and lung or skin cancer".encode())
    annotations = "T1\tLOC 1 4;5 9\tNew York\nT2\tILL 14 18;27 33\tlung cancer\n"
    assert found(read(annotations, "a.ann")) == [("New York", "LOC"), ("lung", "ILL"), ("cancer", "ILL")]


def test_brat_s_text_is_not_overwritten(run):
    write_form(".", "story.ann", USUAL)
    assert run("convert", "story.ann", "--to", "conll", "--output", "story.txt").exit_code == 2


def test_webanno_s_stacks_escapes_and_parts_of_tokens(read):
    rows = [
        "1-1\t0-3\tNew\tNN\t*[1]|*[2]\tORG\\_A[1]|LOC[2]",
        "1-2\t4-8\tYork\tNN\t*[1]|*[2]\tORG\\_A[1]|LOC[2]",
        "1-3\t9-14\tTimes\tNN\t*[1]\tORG\\_A[1]",
        "1-4\t15-16\t\\[\tNN\t_\t_",
        "1-5\t17-26\tOslobased\tNN\t_\t_",
        "1-5.1\t17-21\tOslo\t_\t*\tLOC",
    ]
    reading = read(WEBANNO_TOP + "\n".join(rows))
    assert found(reading) == [("New York Times", "ORG_A"), ("Oslo", "LOC")]
    assert reading.corpus.tokens.words()[3:] == ["[", "Oslo", "based"]


def test_webanno_s_custom_layers(read):
    top = "#FORMAT=WebAnno TSV 3.2\n#T_SP=webanno.custom.Drug|\n#T_SP=webanno.custom.Dose|note|kind\n\n"
    text = top + "1-1\t0-3\tASA\t*\t_\t_\t\n1-2\t4-7\t5mg\t_\tsure\tMASS\t\n"
    assert found(read(text)) == [("5mg", "MASS")]
    assert "entities in Drug not used: 1" in read(text).summaries[0]
    assert found(read(text, tag_column=4)) == [("ASA", "Drug")]


def test_an_unused_layer_is_counted(read):
    columns = "1\tUni\tB-ORG\tO\n2\tOslo\tI-ORG\tB-LOC\n3\tleft\tO\tO\n"
    assert "1 entity in column 4 not used" in read(columns).summaries[0]
    hipe = text_of("hipe.tsv").replace("Mills\tI-ORG\t_", "Mills\tI-ORG\tB-PER")
    assert "1 entity in NE-NESTED (column 3) not used" in read(hipe).summaries[0]
    assert found(read(hipe, tag_column=3)) == [("Mills", "PER")]


def test_rasa_s_examples_with_metadata_and_synonyms(read):
    text = (
        "nlu:\n- intent: go\n  examples:\n"
        "  - text: |\n      to [LA](city:Los Angeles)\n    metadata: {a: b}\n"
        "- synonym: LA\n  examples: |\n    - Lalaland\n"
    )
    reading = read(text, "a.yml")
    assert found(reading) == [("LA", "city")] and reading.corpus.texts == ["to LA"]


def test_inclusive_ends_are_found_without_quotes(read):
    records = [{"text": one.text, "label": [[a, b - 1, kind] for a, b, kind in one.spans]} for one in USUAL]
    reading = read(records)
    assert found(reading) == FOUND and "inclusive ends" in reading.summaries[0]


def test_spaces_in_a_space_separated_file(read):
    reading = read("Ada B-PER\n  O\nis O\n  O\nhead B-Job Title\nchef I-Job Title\n. O\n")
    assert reading.corpus.tokens.words() == ["Ada", " ", "is", " ", "head", "chef", "."]
    assert found(reading) == [("Ada", "PER"), ("head chef", "Job Title")]


def test_a_file_without_breaks_is_split_at_stops_outside_entities(read):
    rows = ["J B-PER", ". I-PER", "Bo I-PER", "left O", "! O", "” O", "Why O", "? O", "? O", "So O"]
    sentences = [" ".join(words) for words in read("\n".join(rows)).corpus.tokens.sentences()]
    assert sentences == ["J . Bo left ! ”", "Why ? ?", "So"]
    assert read("\n".join(rows) + "\n\nNo O\n").corpus.tokens.sentence_count == 2
    assert read(("Ada B-PER\nleft O\n. O\n" * 100 + "\n") * 2).corpus.tokens.sentence_count == 200
    assert read("Ada B-PER\nleft O\n. O\n" * 40_000).corpus.tokens.sentence_count == 40_000


# Bad records

# For each form, a change that damages a record that has Owen in it.
DAMAGES = [
    ("pairs.jsonl", '[23, 27, "PER"]', '[23, 270, "PER"]'),
    ("pairs.jsonl", '"PER"]]}]', '"PER"]]'),
    ("script.py", "(23, 27, 'PER')", "(23, 27 'PER')"),
    ("script.py", "'PER')]}),", "'PER')]},"),
    ("script.py", "'PER')]}),", "'PER']}),"),
    ("strings.csv", 'too .",', "too .,"),
    ("lists.jsonl", '"Owen", ', ""),
    ("lists.jsonl", '"O", "B-PER"', '"O", "PER"'),
    ("lists.jsonl", '"Owen"', "null"),
    ("lists.csv", "'Owen'", "'Owen"),
    ("dataturks.json", '"text": "Owen"', '"text": "Olga"'),
    ("gliner.json", "[3, 3,", "[3, 7,"),
    ("label-studio.csv", '""end"": 27', '""end"": null'),
    ("nested.json", '"text": "Owen"', '"text": "Olga"'),
    ("label-studio.conll", "Owen -X- _ B-PER", "Owen"),
    ("articles.txt", "\tOwen\t", "\tOlga\t"),
    ("inception.tsv", "\tOwen\tNN\t*\tPER", "\tOwen"),
    ("treebank.conllu", "Owen\t_\tX", "Owen\tX"),
    ("onto.gold_conll", "(PER)", "(PER*"),
    ("hipe.tsv", "Owen\tB-PER", "Owen\tPER"),
    ("names.train", "Owen <END>", "Owen"),
    ("nlu.yml", "[Owen](PER)", "[Owen](PER"),
]


@pytest.mark.parametrize(("name", "old", "new"), DAMAGES)
def test_one_bad_record_is_left_out_and_many_refuse_the_file(read, caplog, name, old, new):
    text = text_of(name, 30)
    reading = read(text.replace(old, new, 1), name)
    assert found(reading) == FOUND[:2] + FOUND * 9
    assert reading.corpus.tokens.words().count("hired") == 9  # it was not kept with O tags
    (problem,) = reading.problems
    assert problem.kind in ("bad-record", "bad-row") and problem.line > 0
    assert f"{name}:{problem.line}: 1 bad " in caplog.text
    with pytest.raises(DataError, match=rf"{name}:{problem.line}: .*\(10 of 30 \w+ are bad"):
        read(text.replace(old, new), name)


def test_a_bad_span_in_a_long_text_costs_only_its_sentence(tmp_path, caplog):
    path = Path(write_form(tmp_path, "story.ann", sentences(30)))
    path.write_text(path.read_text("utf-8").replace("\tOwen", "\tOlga", 1), "utf-8")
    reading = read_corpus([str(path)])
    assert found(reading) == FOUND[:2] + FOUND * 9
    assert reading.corpus.tokens.words().count("hired") == 9
    assert [problem.kind for problem in reading.problems] == ["bad-span"]
    assert "bad spans left out with their sentences: 1" in caplog.text


def test_train_warns_with_the_count(run):
    Path("a.jsonl").write_text(text_of("pairs.jsonl", 60).replace("[23, 27,", "[23, 270,", 2), "utf-8")
    result = run("train", "a.jsonl", "--set", "training.epochs=1")
    assert result.exit_code == 0 and "warning: a.jsonl:3: 2 bad records left out" in result.stderr


def test_a_span_is_moved_only_where_its_text_leaves_no_doubt(read):
    def record(text, start):
        return {"text": text, "entities": [{"start": start, "end": start + 3, "text": "Ada", "label": "PER"}]}

    reading = read(
        [
            record("Ada and Ada", 7),
            record("Then came Ada", 0),
            record("Ada, so then Ada", 6),
            record("Ada", 0),
        ]
    )
    assert reading.corpus.tokens.starts[reading.corpus.spans.starts].tolist() == [8, 10, 0]
    assert [problem.kind for problem in reading.problems] == ["moved-span", "moved-span", "bad-record"]


@pytest.mark.parametrize("name", ["pairs.jsonl", "lists.csv", "label-studio.conll", "columns"])
def test_a_few_zero_bytes_are_listed(read, name):
    columns = "".join("\n".join(map("\t".join, zip(one.words, one.tags))) + "\n\n" for one in sentences(9))
    text = columns if name == "columns" else text_of(name, 9)
    reading = read(text.replace("today", "toda\0"), name)
    assert found(reading) == FOUND * 3
    assert [problem.kind for problem in reading.problems] == ["zero-byte"] * 3


# Files that are no corpus


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("Mira Holt moved to Tartu. She liked it.\n\nNothing happened today, or so they say.\n", "a.txt"),
        ("One short line of prose.\n", "a.txt"),
        (
            "O menino foi para casa ontem.\nO carro do João é azul e novo.\nO dia estava bonito.\n" * 9,
            "a.txt",
        ),
        ("林禾去了苏州。\n他来了吗？\n", "a.txt"),
        ("id,text\n1,Mira Holt moved to Tartu.\n2,Nothing happened here today.\n", "a.csv"),
        ([{"id": 1, "text": "Mira Holt moved to Tartu."}], "a.jsonl"),
    ],
)
def test_unlabelled_text_is_called_that(read, content, name):
    with pytest.raises(DataError, match=r"looks like unlabelled text.*`data.unlabelled`.*distill"):
        read(content, name)


@pytest.mark.parametrize(
    ("content", "looks_like"),
    [
        (b"PK\x03\x04\0\0", "zip archive"),
        (b"\x80\x04\x95\0", "pickle"),
        (zlib.compress(b"a"), "DocBin"),
        (b"%PDF-1.7\n", "PDF"),
        ('<?xml version="1.0"?>\n<collection>\n<document/>\n</collection>\n', "XML"),
        ('<ENAMEX TYPE="PER">Ada</ENAMEX> left.\n', "XML tags around"),
        ("Ada/B-PER left/O for/O Oslo/B-LOC ./O\n", "tag after each word"),
        ([{"question": "Who?", "answers": {"text": ["Ada"]}}], "fields .'question', 'answers'."),
    ],
)
def test_an_unknown_format_is_described(read, content, looks_like):
    with pytest.raises(DataError, match=f"{looks_like}.*nerwin reads columns .*BRAT"):
        read(content)
