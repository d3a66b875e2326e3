"""Bad bytes in a column file that is being tagged."""

from pathlib import Path

import pytest

from nerwin import LayoutOptions
from nerwin.data.tokens import Vocab
from nerwin.errors import DataError
from nerwin.io import input_files
from nerwin.io.columns.stream import DamagedRow, stream_columns


def stream(folder, data):
    """The sentences, the lines that start documents, and the lines that are reported."""
    (folder / "a").write_bytes(data)
    sentences, documents, damaged = [], [], []
    for item in stream_columns(str(folder / "a"), "utf-8", LayoutOptions()):
        if isinstance(item, DamagedRow):
            damaged.append(item.line)
        else:
            sentences += map(" ".join, item.tokens(Vocab()).sentences())
            documents += item.lines[item.opens_document].tolist()
    return sentences, documents, damaged


@pytest.fixture(params=[7, 1000])
def any_chunks(request, monkeypatch):
    monkeypatch.setattr(input_files, "READ_BYTES", request.param)
    monkeypatch.setattr("nerwin.io.columns.detect.SAMPLE_ROWS", 3)


@pytest.mark.parametrize(
    "row", [b"caf\xe9\tO", b"cafe\xffO", b"cafe\t\xff", b"ca\0fe\tO", b"\xff\tO\n\xff\tO"]
)
@pytest.mark.parametrize("end", [b"", b"\nBo\tB-PER\nleft\tO\n"])
def test_a_bad_byte_costs_only_its_sentence(tmp_path, any_chunks, row, end):
    data = b"Ada\tB-PER\nflew\tO\noff\tO\n\nthe\tO\n" + row + b"\nshut\tO\n" + end
    expected = ["Ada flew off", "Bo left"] if end else ["Ada flew off"]
    assert stream(tmp_path, data) == (expected, [1], [6])


def test_the_next_sentence_starts_the_document(tmp_path, any_chunks):
    data = b"\xff O\n\na O\nb O\n\n-DOCSTART- O\n\n\xff O\n\nc O\n"
    assert stream(tmp_path, data) == (["a b", "c"], [3, 10], [1, 8])


@pytest.mark.parametrize(
    ("row", "kept"), [(b"2,\xe9,O", ["a b", "e f"]), (b"\xff,c,O", ["e f"]), (b"2\xffc,O", ["e f"])]
)
def test_no_part_of_a_sentence_with_ids_is_tagged(tmp_path, any_chunks, row, kept):
    data = b"sentence,word,tag\n1,a,O\n1,b,O\n" + row + b"\n2,d,O\n3,e,O\n3,f,O\n"
    assert stream(tmp_path, data) == (kept, [2] if len(kept) == 2 else [6], [4])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("Ada\tO\n".encode("utf-16-le"), "a:1: holds a zero byte"),
        ("北 O\n".encode("gbk") * 20, "a:1: not valid"),
    ],
)
def test_a_file_in_another_encoding_is_refused(tmp_path, data, message):
    with pytest.raises(DataError, match=message):
        stream(tmp_path, data)


def test_tag_skips_the_sentence_and_a_corpus_is_refused(run, model_path):
    Path("a.conll").write_bytes(b"Ada\tB-PER\nflew\tO\n\nthe\tO\ncaf\xe9\tO\n\nBo\tB-PER\n")
    tagged = run("tag", "--model", model_path, "a.conll", "--to", "conll")
    assert [line.split("\t")[0] for line in tagged.stdout.splitlines() if line] == ["Ada", "flew", "Bo"]
    assert tagged.exit_code == 1
    assert "a.conll:5: skipped: holds a zero byte or bytes that cannot be decoded" in tagged.stderr
    assert "a.conll:5: not valid utf-8" in run("check", "a.conll").stderr
