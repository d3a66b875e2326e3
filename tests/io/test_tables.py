"""Lines and CSV rows, however they are saved and in whatever chunks they arrive."""

import csv
import io
import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerwin.errors import DataError
from nerwin.io.documents import parts, table_parts
from nerwin.io.documents.blocks import Block
from nerwin.io.documents.parsing import parse_block
from nerwin.io.tables import cell

CLEAN = [{"id": "1", "text": "Hi, Ada; bye"}, {"id": "2", "text": 'a "b"\nc'}]


def chunks(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def parsed(kind, found):
    documents, problems = parse_block(Block(kind, list(found), 0), "text")
    return SimpleNamespace(
        texts=documents.texts,
        lines=documents.origins.lines,
        fields=documents.fields.values,
        problems=problems,
    )


def read_table(text, size=1000, name="t.csv"):
    found = table_parts.table_parts(name, chunks(text, size), "text")
    return parsed("csv", found)


def read_lines(text, size):
    return parsed("lines", parts.line_parts("t", chunks(text, size)))


@given(st.text("ab\r\n\u2028\f"), st.integers(1, 9))
def test_lines_are_the_same_in_any_chunks(text, size):
    expected = [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]
    documents = read_lines(text, size)
    assert (documents.texts, documents.lines) == (expected, list(range(1, len(expected) + 1)))


@pytest.mark.parametrize("size", [1, 7, 100])
def test_a_line_past_the_limit_is_named_and_left_empty(monkeypatch, size):
    monkeypatch.setattr(parts, "RECORD_LIMIT", 10)
    monkeypatch.setattr(parts, "RUN", 4)
    documents = read_lines("a" * 10 + "\r\n" + "b" * 11 + "\r\nc\n" + "d" * 50, size)
    assert documents.texts == ["a" * 10, "", "c", ""]
    assert [problem.line for problem in documents.problems] == [2, 4]


@given(
    st.lists(st.text('ab ,;\t"\r\n')),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 30),
)
def test_any_cells_are_read_back(texts, delimiter, quoting, size):
    saved = io.StringIO(newline="")
    csv.writer(saved, delimiter=delimiter, quoting=quoting).writerows([("id", "text"), *enumerate(texts)])
    documents = read_table(saved.getvalue(), size)
    assert (documents.texts, documents.problems) == (texts, [])


@given(st.text('a ,"\r\n'), st.integers(1, 9))
def test_broken_rows_are_read_alike_in_any_chunks(body, size):
    whole, pieced = read_table("id,text\n" + body, 10_000), read_table("id,text\n" + body, size)
    assert (pieced.fields, pieced.lines) == (whole.fields, whole.lines)
    assert sorted(pieced.problems) == sorted(whole.problems)


@pytest.mark.parametrize(
    "saved",
    [
        'id,text\r\n1,"Hi, Ada; bye"\r\n2,"a ""b""\nc"',
        'id;text\r1;"Hi, Ada; bye"\r2;"a ""b""\nc"\r',
        'sep=:\nid:text\n1:Hi, Ada; bye\n2:"a ""b""\nc"\n',
        'Tickets, May\t\n\t\nid\t Text\t\n1\tHi, Ada; bye\t\n\t\t\n\n2\t"a ""b""\nc"\n'.replace(
            "\t Text", "\tText "
        ),
        'id, text\n1, "Hi, Ada; bye"\nid, text\n2, "a ""b""\nc"\n',
    ],
)
@pytest.mark.parametrize("size", [1, 1000])
def test_a_table_as_people_save_it(saved, size):
    documents = read_table(saved, size)
    assert (documents.fields, documents.problems) == (CLEAN, [])


def test_a_single_column_is_not_split():
    assert read_table('text\nHi, Ada; bye\n""\n\n"two\nlines"\n').texts == ["Hi, Ada; bye", "", "two\nlines"]


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(
    ("saved", "texts"),
    [
        ("id;text\na;Call, text, or write\n", ["Call, text, or write"]),
        ("text\nhello\ntext\nbye\n", ["hello", "text", "bye"]),
        ("Tickets\n\ntext\nhello\n", ["hello"]),
        ("Report,,Page 1\nid,text,2024\n1,hello,5\n", ["hello"]),
        ("# Exported in May\n# Source: shop\ntext\nhello\n", ["hello"]),
        (",Tickets,\n,id,text\n,1,hello\n", ["hello"]),
        ('text,"two\nlines"\nhello,1\n', ["hello"]),
        ('"id", "text"\n1, "hello"\n', ["hello"]),
    ],
)
def test_the_header_is_told_from_titles_and_data(saved, texts, size):
    documents = read_table(saved, size)
    assert (documents.texts, documents.problems) == (texts, [])


def test_a_long_cell_is_read_and_the_programs_field_limit_is_untouched():
    before = csv.field_size_limit(1000)
    try:
        assert read_table(f'id,text\n1,"{"a" * 200_000}"\n').texts == ["a" * 200_000]
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(before)


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("row", ["{n}\t{text}\n", "{text}\t{n}\r\n", "{n}\t{text}\tx\n"])
@pytest.mark.parametrize(
    "texts",
    [
        ['"Big news', "Mira left", 'A TV of 55"'],
        ['"Big news', 'It printed "" twice', 'A TV of 55"', '"No," he said.'],
        ['"We won," said Owen.', '"Hello"'],
        ['"Hello"', 'He said "no" twice'],
        ["Mira left", '"Never closed', *["and on"] * 30],
        ['""Hello," I said," he wrote', '"'],
    ],
)
def test_plain_tsv_keeps_its_quotes(monkeypatch, texts, row, size):
    monkeypatch.setattr(table_parts, "QUOTING_SAMPLE", 100)
    saved = row.format(n="id", text="text") + "".join(row.format(n=n, text=t) for n, t in enumerate(texts))
    documents = read_table(saved, size)
    assert (documents.texts, documents.problems) == (texts, [])


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize(
    "texts",
    [
        ['"We won," said Owen.', 'A TV of 55"'],
        ["two\nlines", "plain"],
        ["a\ttab"],
        ["Prices:\ntea\t2\ncake\t3"],
        ["code:\n\tone\n\ttwo"],
        ["a long cell\n" * 30, "plain"],
        ["looks like\n2\ta row", 'but "this" is quoted'],
    ],
)
def test_tsv_with_the_quoting_of_csv_is_read_back(monkeypatch, texts, width, size):
    monkeypatch.setattr(table_parts, "QUOTING_SAMPLE", 100)
    saved = io.StringIO(newline="")
    rows = [("text", "id", "x"), *((text, n, "x") for n, text in enumerate(texts))]
    csv.writer(saved, delimiter="\t").writerows(row[:width][::-1] for row in rows)
    documents = read_table(saved.getvalue(), size, "t.tsv")
    assert (documents.texts, documents.problems) == (texts, [])


def test_numbered_lines_are_rows_even_if_a_doubled_quote_lies_among_them():
    assert read_table('id\ttext\n1\t"Big\n2\ta "" b\n3\t55"\n').texts == ['"Big', 'a "" b', '55"']
    assert read_table('text\tid\n"a "" b\t\nc"\t1\n').texts == ['a " b\t\nc']


def test_a_single_column_of_plain_tsv_keeps_its_quotes():
    texts = ['"Big news', 'A TV of 55"', '"We won," said Owen.']
    assert read_table("\n".join(["text", *texts]), name="t.tsv").texts == texts


@given(st.lists(st.sampled_from(["a", "\t", '"', "\n", "\n1\t", '\n1\t"'])).map("".join), st.integers(1, 9))
def test_tsv_is_read_alike_in_any_chunks(body, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table_parts, "QUOTING_SAMPLE", 8)
        whole, pieced = read_table("id\ttext\n" + body, 10_000), read_table("id\ttext\n" + body, size)
    assert (pieced.fields, pieced.lines) == (whole.fields, whole.lines)
    assert sorted(pieced.problems) == sorted(whole.problems)


def test_blank_and_repeated_names_lose_no_cell():
    assert read_table(",tag,text,tag\n0,a,hi,b").fields == [
        {"column_1": "0", "tag": "a", "text": "hi", "tag_4": "b"}
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('2,"never closed', "closing quote"),
        ("2,a,b", "3 cells"),
        ("2", "1 cells"),
        ('2,"a" b', "closing quote"),
    ],
)
def test_a_malformed_row_costs_only_itself(row, cause):
    documents = read_table(f'id,text\n1,"a\nb"\n{row}\n3,c\n4,"d"\n5,a 5" disk\n')
    assert (documents.texts, documents.lines) == (["a\nb", "c", "d", 'a 5" disk'], [2, 5, 6, 7])
    (problem,) = documents.problems
    assert (problem.line, cause in problem.message) == (4, True)


def test_endless_open_quotes_are_given_up_on(monkeypatch):
    monkeypatch.setattr(table_parts, "RECORD_LIMIT", 1000)
    with pytest.raises(DataError, match="too many quotes"):
        read_table("id,text\n" + 'a","b\n' * 10_000)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("id,texts\n1,a\n", "did you mean 'texts'"),
        ("id,type,body\n1,text,a\n2,text,b\n", "choose from id, type, body"),
        ("id,type\n1,text\n2,image\n", "no header row"),
        (",body\na,text\n", "line 2 has that word, but reads as data"),
        (",,body\nx,y,text\n", "choose from body"),
        ("id,type,\n1,text,hello\n", "no header row"),
        ("1,text,hello\n2,image,bye\n", "no header row"),
        ("id;body\na;Call, text, or write\n", "choose from id, body"),
        ('id,body\na,"one\ntext;two;three\n"\n', "no header row"),
        ("type\nimage\ntext\nvideo\n", "no header row"),
        ("body\nText, call or write\n", "no header row"),
        ("text,text\na,b\n", "2 columns are named"),
    ],
)
def test_a_header_without_one_text_column_is_refused(saved, message):
    with pytest.raises(DataError, match=message):
        read_table(saved)


@given(st.text('=+-@ \t\r\n",;a1＝', min_size=1))
def test_a_cell_keeps_its_text_and_is_never_a_formula(text):
    ((read,),) = csv.reader(io.StringIO(cell(text), newline=""))
    assert read in (text, "'" + text)
    assert not re.match(r"\s*[-+=@＝]|[\t\r]", read) or re.fullmatch(r"[-+]1+(,1+)?", read)
