from xml.etree import ElementTree

import pytest

import nerwin
from nerwin.api.drawing import Drawing


@pytest.fixture(scope="module")
def tagger(model_path):
    return nerwin.load(model_path)


def test_a_notebook_gets_the_text_with_its_entities(tagger):
    text = 'She flew to London with Maria Okafor & <b>paid</b> $5, $6.\n<small> <mark class="c1">\x1b \ud800'
    drawing = tagger.render(text)
    frame = ElementTree.fromstring(drawing._repr_html_())
    marks = frame.findall("mark")
    assert (
        [(mark.text, mark[0].text) for mark in marks] == [(e.text, e.label) for e in tagger.tag(text)] != []
    )
    shown = frame.text + "".join(mark.text + mark.tail for mark in marks)
    assert shown == text.replace("\x1b", "\\u001b").replace("\ud800", "\\ud800")
    assert {element.tag for element in frame.iter()} == {"div", "mark", "small"}
    assert repr(drawing).startswith("She flew to [London LOC] with") and "\x1b" not in repr(drawing)
    assert repr(tagger.render("")) == ""


def test_each_type_is_drawn_in_a_colour_of_its_own():
    labels = [f"<T{number}>" for number in range(25)]
    entities = [nerwin.Entity(at, at + 1, "x", label, 0.5) for at, label in enumerate(labels)]
    marks = ElementTree.fromstring(Drawing("x" * 25, entities, labels)._repr_html_())
    assert [mark[0].text for mark in marks] == labels
    assert len({mark.get("style") for mark in marks[:10]}) == 10
