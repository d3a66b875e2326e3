import csv
import gzip
import io
import pickle
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerwin.data.tokens import CONTEXT_BLOCK_SENTENCES, Vocab
from nerwin.errors import DataError
from nerwin.io import input_files
from nerwin.io.columns.stream import stream_columns
from nerwin.io.corpora import LayoutOptions, read_corpus

SENTENCES = [
    [("Ada", "B-PER"), ("Byron", "I-PER"), (",", "O"), ("said", "O"), ('"', "O"), ("hi", "O"), (";", "O")],
    [("#", "O"), ("#Oslo", "B-LOC"), ("is", "O"), ("O", "O"), ("B-day", "O"), ("café", "O")],
    [("Acme", "B-ORG"), ("won", "O"), ("12", "O"), (".", "O")],
]
CLEAN = [[word for word, _ in words] for words in SENTENCES], [(0, 2, "PER"), (8, 9, "LOC"), (13, 14, "ORG")]


def columns(row, before=""):
    """The sentences, with each row formatted from its word, tag and index."""
    rows = (
        "".join(row.format(word=word, tag=tag, index=at) + "\n" for at, (word, tag) in enumerate(words, 1))
        for words in SENTENCES
    )
    return "\n".join(before + sentence for sentence in rows)


def table(header, row, gap=False, **dialect):
    """The sentences as a spreadsheet saves them; `row` gets the sentence's number, index, word and tag."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", **dialect)
    writer.writerows(header)
    for number, words in enumerate(SENTENCES, 1):
        writer.writerows(row(number, at, *word) for at, word in enumerate(words, 1))
        writer.writerows([["", ""]] * gap)
    return text.getvalue()


def with_id(number, _, word, tag):
    return number, word, tag


def first_only(number, at, word, tag):
    return f"Sentence: {number}" if at == 1 else "", word, "NN", tag


def pair(_, __, word, tag):
    return word, tag


def content(reading):
    tokens, spans = reading.corpus.tokens, reading.corpus.spans
    return list(tokens.sentences()), [(start, end, spans.names[kind]) for start, end, kind in zip(*spans[:3])]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, **options):
        (tmp_path / "a.txt").write_bytes(text.encode())
        return read_corpus(["a.txt"], layout=LayoutOptions(**options))

    return read


PLAIN = columns("{word} {tag}")
HEADER = [["sentence_id", "word", "tag"]]
LAYOUTS = {
    "spaces": PLAIN,
    "aligned": columns("{word:12}{tag}"),
    "tabs": columns("{word}\t{tag}"),
    "several tabs": columns("{word}\t\t{tag}"),
    "spaces, then a tab": columns("{word} NN\t{tag}"),
    "tag first": columns("{tag}\t{word}"),
    "chunks before": columns("{word} NN B-NP {tag}", "-DOCSTART- -X- -X- O\n\n"),
    "chunks after": columns("{word} {tag} I-VP"),
    "index and nested tags": columns("{index}\t{word}\t{tag}\tO", "#\thttp://x\t[2010]\t\n"),
    "metadata": columns("{index}\t{word}\t{tag}\t-\ts", '# sent_id = 1\n# text = "a\n'),
    "comments": columns("{word} {tag}", "# checked\n# by hand, twice\n"),
    "document ids": columns("doc7 {word} {tag}"),
    "lower case": re.sub(" [BI]-", lambda mark: mark[0].lower(), PLAIN),
    "type first": re.sub(r" ([BI])-(\w+)", r" \2-\1", PLAIN),
    "bare": re.sub(" [BI]-", " ", PLAIN),
    "zero for O": PLAIN.replace(" O\n", " 0\n"),
    "ids": table(HEADER, with_id),
    "ids without header": table([], with_id),
    "ids and blank rows": table(HEADER, with_id).replace("1,said", "\n,,\n1,said"),
    "ids on first rows": table([["Sentence #", "Word", "POS", "Tag"]], first_only),
    "ids on first rows without header": table([], first_only),
    "ids last": table([["Label", "Token", "Sent"]], lambda number, _, word, tag: (tag, word, number)),
    "pandas index": table([["", *HEADER[0]]], lambda n, at, word, tag: (10 * n + at, n, word, tag)),
    "token numbers": table([["n", "word", "tag"]], lambda _, at, word, tag: (at, word, tag)),
    "semicolons": table(HEADER, with_id, delimiter=";"),
    "sep line": "sep=;\n" + table(HEADER, with_id, delimiter=";"),
    "quoted tabs": table([], pair, gap=True, delimiter="\t"),
    "all quoted": table(HEADER, with_id, quoting=csv.QUOTE_ALL),
    "titles": table([["Our corpus", "", ""], ["", "", ""], *HEADER], with_id),
    "title alone": table([["Our corpus", ""], ["", ""]], pair, gap=True),
    "foreign header": table([["frase", "palabra", "etiqueta"]], with_id),
    "notes": table([[*HEADER[0], "note"]], lambda n, at, w, t: (n, w, t, 'a,\n"b"\nc' * (at == 2))),
    "trailing separator": table(HEADER, with_id).replace("\n", ",\n"),
}
SAVINGS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank rows": lambda text: "\n" + text.replace("\n\n", "\n\n \n\n") + "\n\n",
    "no final newline": lambda text: text.rstrip("\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_however_saved_gives_the_clean_result(read, layout):
    for name, save in SAVINGS.items():
        assert content(read(save(LAYOUTS[layout]))) == CLEAN, name
        blocks = stream_columns("a.txt", "utf-8", LayoutOptions())
        assert [words for block in blocks for words in block.tokens(Vocab()).sentences()] == CLEAN[0], name


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_result_does_not_depend_on_where_chunks_end(read, monkeypatch, layout):
    text = LAYOUTS[layout].replace("\n", "\r\n")
    whole = read(text)
    monkeypatch.setattr(input_files, "READ_BYTES", 5)
    monkeypatch.setattr("nerwin.io.columns.detect.SAMPLE_ROWS", 12)
    pieces = read(text)
    assert content(pieces) == CLEAN
    assert pieces.corpus.lines.tolist() == whole.corpus.lines.tolist()


words = st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters=" "), min_size=1)


@given(sentences=st.lists(st.lists(words | st.sampled_from('",;#O'), min_size=1), min_size=1))
def test_any_tokens_survive_a_spreadsheet(tmp_path_factory, sentences):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ([number, word, "B-X"] for number, words in enumerate(sentences) for word in words)
        csv.writer(file).writerows([*HEADER, *rows])
    assert content(read_corpus([str(path)]))[0] == sentences


def test_one_line_reports_the_layout_and_what_was_fixed(read):
    reading = read("# a note\nAda NN B-NP B-PER\nof IN B-PP 0\nOslo NN B-NP I-LOC\nBo NN B-NP B-PER\n")
    assert reading.summaries == [
        "a.txt: 4 space-separated columns, tokens in 1, tags in 4 (not 3), IOB2; 4 tokens, 1 sentence; "
        "1 comment skipped, 1 mistyped O, 1 illegal sequence"
    ]
    assert [problem[:3] for problem in reading.problems] == [
        ("mistyped-tag", "a.txt", 3),
        ("illegal-sequence", "a.txt", 4),
    ]


@pytest.mark.parametrize(
    ("text", "sentences", "spans"),
    [
        ("Ada B-PER", [["Ada"]], [(0, 1, "PER")]),
        ("O B-PER", [["O"]], [(0, 1, "PER")]),
        ("# O", [["#"]], []),
        ("a B\nb I\nc O\n", [["a", "b", "c"]], [(0, 2, "ENTITY")]),
        ("New York\tB-LOC\n\tO\nis\tO\n", [["New York", "", "is"]], [(0, 1, "LOC")]),
        ("a I-X\n\nb I-X\n", [["a"], ["b"]], [(0, 1, "X"), (1, 2, "X")]),
        ('"\t"\tO\nAda\tNN\tB-X\n', [['"', "Ada"]], [(1, 2, "X")]),
        ("a X\nb X\nc O\n", [["a", "b", "c"]], [(0, 2, "X")]),
        ("word,label\nAda,person\nBo,person\n", [["Ada", "Bo"]], [(0, 2, "person")]),
    ],
)
def test_tiny_files(read, text, sentences, spans):
    assert content(read(text)) == (sentences, spans)


@pytest.mark.parametrize("tag", ["B-PER", "PER", "PER-B"])
def test_entities_may_start_after_thousands_of_lines(read, tag):
    reading = read("so RB B-ADVP O\nit PRP B-NP O\n\n" * 3000 + f"Ada NNP B-NP {tag}\n")
    assert content(reading)[1] == [(6000, 6001, "PER")]


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("a O\n\nb O\n", [0, 2]),
        ("-DOCSTART-\na O\n-DOCSTART- -X- O\nb O\n\nc O\n\n-DOCSTART- O\n", [0, 1, 3]),
        ("# newdoc id = 1\na O\n\n# sent_id = 2\nb O\n\n# newdoc\nc O\n", [0, 2, 3]),
        ("doc_id,sentence,word,tag\nx,1,a,O\ny,1,b,O\ny,2,c,O\n", [0, 1, 3]),
    ],
)
def test_documents(read, text, bounds):
    corpus = read(text).corpus
    assert corpus.tokens.document_bounds.tolist() == bounds
    assert corpus.files == ["a.txt"] * (len(bounds) - 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a.txt: holds no tokens"),
        ("word,tag\n", "a.txt: holds no tokens"),
        ("Ada 1\nflew 0\nhome 0\n", "numbers.*--tag-names"),
        ("Ada NNP\nflew VBD\n", r"found no column of tags.* 2 \('NNP', 'VBD'\).*--tag-column"),
        ("Ada B-PER O\nnow O B-TIME\n", r"candidates are 2 \('B-PER', 'O'\), 3 \('O', 'B-TIME'\)"),
        ("text,label\nAda flew to Paris,travel\n", "looks like unlabelled text"),
        ("word,tags\nAda,\"['B-PER', 'O']\"\n", "several tags"),
        ('{"text": "a O"}\n', "found no spans or tags"),
        ("x" * 5_000_000, "a.txt:1: a line of over"),
    ],
    ids=lambda value: value[:40],
)
def test_what_is_unclear_is_refused_with_its_place(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("said O", "said"), "a.txt:4: 'said': has 1 column where others have 2"),
        (PLAIN.replace("Ada B-PER", "Ada"), "a.txt:1: 'Ada': has 1 column"),
        (LAYOUTS["tabs"].replace("Ada\tB-PER", "Ada"), "a.txt:1: 'Ada': has 1 column"),
        (LAYOUTS["tabs"].replace("Ada\tB-PER", "Ada\tPER"), "a.txt:1: 'PER' is not a tag"),
        (PLAIN.replace("#Oslo B-LOC", "#Oslo"), "a.txt:10: '#Oslo': has 1 column"),
        (PLAIN.replace("Acme", "Acme Inc"), "a.txt:16: 'Acme Inc B-ORG': has 3 columns"),
        (LAYOUTS["index and nested tags"].replace("said\t", ""), "a.txt:5: .* has 3 columns"),
        (LAYOUTS["ids"].replace("said,O", "said,"), "a.txt:5: '1,said,': has no tag in column 3"),
        (LAYOUTS["ids"].replace('","', ","), "a.txt:4: .* needs quotes"),
        (LAYOUTS["ids"].replace("said", '"sa\nid"'), "a.txt:5: .* holds a line break"),
        (PLAIN.replace("B-ORG", "ORG"), "a.txt:16: 'ORG' is not a tag"),
        (PLAIN.replace("B-ORG", "B-ORG|B-LOC"), "a.txt:16: .* several tags"),
        (LAYOUTS["tabs"].replace("Ada\tB-PER", "Ada\tB PER"), "a.txt:1: 'B PER' is not a tag"),
    ],
    ids=lambda value: value[:40],
)
def test_a_sentence_with_a_bad_row_is_left_out_and_listed(read, text, message):
    reading = read(text)
    (problem,) = [problem for problem in reading.problems if problem.kind == "bad-row"]
    assert re.match(message, f"{problem.file}:{problem.line}: {problem.message}")
    assert "1 bad sentence left out" in reading.summaries[0]
    assert reading.corpus.tokens.sentence_count == read(PLAIN).corpus.tokens.sentence_count - 1
    assert set(map(tuple, content(reading)[0])) < set(map(tuple, content(read(PLAIN))[0]))


def test_options_override_what_is_found(read):
    assert content(read("Ada B-PER O\nnow O B-TIME\n", tag_column=3))[1] == [(1, 2, "TIME")]
    assert content(read("Ada ada B-PER\n", token_column=2))[0] == [["ada"]]
    assert content(read("Ada 1\nB 2\nflew 0\n", tag_names="O,B-PER,I-PER"))[1] == [(0, 2, "PER")]
    assert content(read("my notes\n" + PLAIN, skip_lines=1)) == CLEAN
    assert content(read("a b\tO\n", separator="tab"))[0] == [["a b"]]
    assert content(read("x,a,O\nx,b,O\ny,c,O\n", sentence_column=1, token_column=2))[0] == [["a", "b"], ["c"]]
    assert len(content(read(LAYOUTS["ids"], sentence_column=0))[0]) == 1
    assert len(read("a I-X\nb O\n", scheme="iob2").problems) == 1
    with pytest.raises(DataError, match="has 2 columns, so no column 5"):
        read(PLAIN, tag_column=5)


def test_a_hash_with_a_bare_type_is_a_token_and_a_comment_stays_one(read):
    text = "# checked, twice\nSo,O\nAda,Person\nleft,O\n\n#,Job Title\n#x,Job Title\nis,O\n"
    sentences, spans = content(read(text))
    assert (sentences[1], spans) == (["#", "#x", "is"], [(1, 2, "Person"), (3, 5, "Job Title")])


@pytest.mark.parametrize("tag", ["", "\tO", " O"])
def test_quotes_on_tokens_of_different_rows_enclose_no_cell(tmp_path, tag):
    words = ['"We', "won", ",", "again", 'today"', "he", "said"]
    (path := tmp_path / "a.conll").write_text("".join(f"{word}{tag}\n" for word in words))
    [block] = stream_columns(str(path), "utf-8", LayoutOptions())
    assert block.tokens(Vocab()).words() == words


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tO\nb\tB-X\x1b\n", r":2: the tag 'B-X\\x1b' holds a control character"),
        ("a\tO\nb\tO\nc\tO\x1a", ":3: .* holds a control character"),
        ("sep=,\na,b,c,d\ne,f\ng,\n", "found no column of tags"),
    ],
)
def test_what_fuzzing_found_is_refused(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


def test_lists_folders_and_gzip(tmp_path, caplog):
    (tmp_path / "train.conll.gz").write_bytes(gzip.compress(b"Ada B-PER\n"))
    (tmp_path / "test.tsv").write_text("S-LOC\tOslo\n")
    (tmp_path / "README").write_text("What this is.\n")
    listed = read_corpus([str(tmp_path / "test.tsv"), str(tmp_path / "train.conll.gz")])
    folder = read_corpus([str(tmp_path)])
    assert content(folder) == content(listed) == ([["Oslo"], ["Ada"]], [(0, 1, "LOC"), (1, 2, "PER")])
    assert "not corpus files: README" in caplog.text and "read as one corpus" in caplog.text
    assert [problem.kind for problem in folder.problems] == ["mixed-splits"]


def test_nltk_corpora_in_folders_and_zip_files(tmp_path, monkeypatch):
    (tmp_path / "corpora/plain").mkdir(parents=True)
    (tmp_path / "corpora/plain/a.train").write_text(PLAIN, encoding="utf-8")
    with zipfile.ZipFile(tmp_path / "corpora/packed.zip", "w") as packed:
        packed.writestr("packed/", "")
        packed.writestr("packed/a.train", PLAIN)
    for path in tmp_path.rglob("*"):
        path.chmod(0o700)
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    for corpus in ("plain", "packed"):
        assert content(read_corpus([f"nltk:{corpus}/a.train"], "latin-1")) == CLEAN
        with pytest.raises(DataError, match=r"files after a slash: a\.train"):
            read_corpus([f"nltk:{corpus}"])
    with pytest.raises(DataError, match=r"python -m nltk\.downloader conll2002"):
        read_corpus(["nltk:conll2002/esp.train"])


def test_streams_are_split_only_between_context_blocks(tmp_path, monkeypatch):
    sizes = [3, 150, 64, 1, 200]
    (tmp_path / "a").write_text("".join("-DOCSTART-\n" + "one\ntwo\n\n" * size for size in sizes))
    monkeypatch.setattr(input_files, "READ_BYTES", 100)
    monkeypatch.setattr("nerwin.io.columns.detect.SAMPLE_ROWS", 10)
    found = []
    for block in stream_columns(str(tmp_path / "a"), "utf-8", LayoutOptions()):
        tokens = pickle.loads(pickle.dumps(block)).tokens(Vocab())
        assert set(map(tuple, tokens.sentences())) == {("one", "two")}
        found += (tokens.document_bounds[1:] - tokens.document_bounds[:-1]).tolist()
    step = CONTEXT_BLOCK_SENTENCES
    assert found == [min(step, size - start) for size in sizes for start in range(0, size, step)]


@pytest.mark.parametrize("row", ["{word}", "{word} NN", "{index}\t{word}\t_\t_"])
def test_streams_need_no_tags(tmp_path, row):
    (tmp_path / "a").write_text(columns(row, "# sent_id = 1\n"), encoding="utf-8")
    blocks = stream_columns(str(tmp_path / "a"), "utf-8", LayoutOptions())
    assert [words for block in blocks for words in block.tokens(Vocab()).sentences()] == CLEAN[0]


@pytest.mark.parametrize(
    ("name", "scheme", "counts"),
    [
        ("conll2003", "IOB1", {"train": 203_621, "dev": 51_362, "test": 46_435}),
        ("conll2002-es", "IOB2", {"train": 264_715, "dev": 52_923, "test": 51_533}),
        ("wnut17", "IOB2", {"train": 62_730, "dev": 15_733, "test": 23_394}),
        ("uner-da-ddt", "IOB2", {"train": 80_378, "dev": 10_332, "test": 10_023}),
        ("resume", "BMES", {"train": 124_099, "dev": 13_890, "test": 15_100}),
        ("mit-restaurant", "IOB2", {"train": 70_525, "dev": 7_449, "test": 6_807}),
        ("ncbi-disease", "IOBES", {"train": 135_701, "dev": 23_969, "test": 24_497}),
        ("uner-en-ewt", "IOB2", {"dev": 25_149, "test": 25_097}),
        ("wikigold", "IO", {"train": 39_007}),
        ("btc", "IOB2", {"f": 35_427, "h": 29_480}),
        ("germeval2014", "IOB2", {"dev": 41_653}),
    ],
)
def test_real_corpora_read_whole(corpora, name, scheme, counts):
    encoding = "latin-1" if name == "conll2002-es" else "utf-8"
    readings = {path.stem: read_corpus([str(path)], encoding) for path in (corpora / name).iterdir()}
    assert {split: len(reading.corpus.tokens) for split, reading in readings.items()} == counts
    assert all(f", {scheme};" in reading.summaries[0] for reading in readings.values())
