import csv
import gzip
import io

import pytest
from conftest import ROOT

import nerwin
from nerwin.errors import DataError
from nerwin.io.name_lists import read_names

NAMES = ["New York", "Smith, John", 'The "Rock"', "Zürich; Nord", "Oslo", "1,000 Lakes"]


def read(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_names(str(folder / name))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_name_a_line(tmp_path, line_end, encoding):
    data = (line_end * 2).join(f" {name}\t" for name in NAMES).encode(encoding)
    assert read(tmp_path, "a.txt", data) == read(tmp_path, "a.txt.gz", gzip.compress(data)) == NAMES


@pytest.mark.parametrize(
    ("name", "delimiter"), [("a.csv", ","), ("a.CSV", ";"), ("a.csv", "\t"), ("a.tsv", "\t")]
)
@pytest.mark.parametrize("others", [[], [""], ["x, y; z", "two\nlines"]])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("declared", [False, True])
def test_first_column_as_a_spreadsheet_saves_it(tmp_path, name, delimiter, others, quoting, declared):
    text = io.StringIO()
    text.write(f"sep={delimiter}\r\n" * declared)
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([cell, *others] for cell in ["Name", *NAMES, ""])
    assert read(tmp_path, name, text.getvalue()) == NAMES


def test_rows_of_unequal_width(tmp_path):
    assert read(tmp_path, "a.csv", 'Paris,France\nOslo\n"New\nYork"') == ["Paris", "Oslo", "New York"]


@pytest.mark.parametrize(
    "text", ["Report\n\nid,Name\n1,Oslo\n2,A;B\n3,Rome", ",Oslo,1\n,A;B,2\n,Rome,3", "Oslo\nA;B\nRome"]
)
def test_the_column_is_the_one_headed_name_or_the_first_filled(tmp_path, text):
    assert read(tmp_path, "a.csv", text) == ["Oslo", "A;B", "Rome"]


@pytest.mark.parametrize(
    "text",
    [
        "Cities\n\nOslo,NO\nRome,IT",
        "Cities,\nas of May,\n,\nOslo,NO\nRome,IT\nOslo,NO",
        "# exported by Ada, 2024\n# cities\nOslo\nRome",
        '"# cities, 2024";\nOslo;NO\nRome;IT',
        "Cities, 2024\n\nname,country\nOslo,NO\nRome,IT",
        "id|name\n1|Oslo\n2|Rome",
    ],
)
def test_titles_and_comments_are_not_names(tmp_path, text):
    assert set(read(tmp_path, "a.csv", text)) == {"Oslo", "Rome"}


@pytest.mark.parametrize("text", ["#oslo\nOslo\nRome", "Bern\n\nOslo\nRome", "Bern,\nOslo,NO\nRome,IT"])
def test_a_first_row_that_may_be_a_name_is_kept(tmp_path, text):
    assert len(read(tmp_path, "a.csv", text)) == 3


@pytest.mark.parametrize("text", ["A320\nB747", "name,maker\nA320,Airbus\nB747,Boeing"])
def test_names_that_look_like_ids(tmp_path, text):
    assert read(tmp_path, "a.csv", text) == ["A320", "B747"]


def test_a_folder_is_read_in_order_without_hidden_files(tmp_path):
    for name, text in {"b.txt": "Oslo", "a.csv": "Rome,1", ".DS_Store": "\0"}.items():
        (tmp_path / name).write_text(text)
    assert read_names(str(tmp_path)) == ["Rome", "Oslo"]


def test_a_list_is_utf_8_whatever_the_corpus_is(tmp_path):
    (tmp_path / "a.conll").write_bytes("Málaga\tB-LOC\nes\tO\n".encode("latin-1"))
    (tmp_path / "names.txt").write_text("Málaga\n", "utf-8")
    data = {"train": tmp_path / "a.conll", "encoding": "latin-1"}
    tagger = nerwin.train({"data": data, "gazetteers": {"LOC": tmp_path / "names.txt"}})
    (_, explanation), *_ = tagger.explain("Málaga es")
    assert "gazetteer=LOC" in explanation.words[2].features


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'Oslo\n"Rome\nParis\n', "a.csv:2: a quote does not close"),
        ("a.csv", "Oslo\nSmith, John\nParis,France\n", "a.csv:2: cannot tell whether ','"),
        ("a.txt", b"Oslo\nZ\xfcrich\n", "a.txt:2: not valid utf-8; save the list as UTF-8$"),
        ("a.txt", "Oslo".encode("utf-16-le"), "a.txt:1: holds a zero byte.*; save the list as UTF-8$"),
        ("a.csv", (ROOT / "tests/cases/gazetteer-with-id.csv").read_bytes(), "a.csv: column 1 holds ids"),
        ("a.csv", ",city\n0,Oslo\n1,Rome\n", "holds ids such as '0'.* heading 'name'"),
        ("a.tsv", "Q585\tOslo\nQ220\tRome\n", "holds ids"),
        ("a.csv", "Places\n\nCountry code,country\nNO,Norway\n", "holds ids such as 'NO'"),
        ("a.txt", " \n\n", "a.txt: holds no names"),
        ("a.csv", "", "a.csv: holds no names"),
    ],
)
def test_refusals(tmp_path, name, content, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, name, content)
