"""What the methods that take several texts make of frames and mappings."""

import pytest

import nerwin
from nerwin.integrations.nltk import Chunker

CALLS = {
    "tag_many": lambda tagger, given: tagger.tag_many(given),
    "uncertain": lambda tagger, given: tagger.uncertain(given, 1),
    "tag_tokens": lambda tagger, given: tagger.tag_tokens(given),
    "a sentence of tag_tokens": lambda tagger, given: tagger.tag_tokens([given]),
    "parse": lambda tagger, given: Chunker(tagger).parse(given),
    "parse_sents": lambda tagger, given: list(Chunker(tagger).parse_sents(given)),
}
COLUMNS = {"text": ["She flew to London."]}


@pytest.mark.parametrize("call", CALLS)
def test_a_mapping_is_refused(model_path, call):
    with pytest.raises(TypeError, match="only the keys of a dict"):
        CALLS[call](nerwin.load(model_path), COLUMNS)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(("library", "maker"), [("pandas", "DataFrame"), ("pyarrow", "table")])
def test_a_frame_is_refused(model_path, call, library, maker):
    frame = getattr(pytest.importorskip(library), maker)(COLUMNS)
    with pytest.raises(TypeError, match="takes one column"):
        CALLS[call](nerwin.load(model_path), frame)


def test_a_column_is_tagged(model_path):
    column = pytest.importorskip("pandas").Series(COLUMNS["text"], index=["columns"])
    ((entity,),) = nerwin.load(model_path).tag_many(column)
    assert entity.text == "London"
