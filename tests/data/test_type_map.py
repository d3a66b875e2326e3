import click
import numpy as np
import pytest
from click.testing import CliRunner

from nerwin.cli.options import layout_options, type_options
from nerwin.data.corpus import Corpus
from nerwin.data.tokens import Spans, Tagged, Tokens, Vocab
from nerwin.data.type_map import TypeMap
from nerwin.errors import ConfigError

TYPES = ["LOC", "ORG", "PER"]
TOKENS = Tokens.of_sentences([["Ada", "Oslo", "IBM", "Bo"]], Vocab())
SPANS = Spans(np.arange(4), np.arange(1, 5), np.array([2, 0, 1, 2]), TYPES)


def listed(spans):
    return [(int(start), spans.names[number]) for start, number in zip(spans.starts, spans.types)]


@pytest.mark.parametrize(
    ("pairs", "types", "expected"),
    [
        ([], [], [(0, "PER"), (1, "LOC"), (2, "ORG"), (3, "PER")]),
        (["PER=A", "ORG=O"], [], [(0, "A"), (1, "LOC"), (3, "A")]),
        (["PER=LOC, LOC=PER"], [], [(0, "LOC"), (1, "PER"), (2, "ORG"), (3, "LOC")]),
        (["ORG=LOC"], ["LOC"], [(1, "LOC"), (2, "LOC")]),
        ([], ["ORG, LOC,"], [(1, "LOC"), (2, "ORG")]),
    ],
)
def test_types_are_renamed_once_and_then_filtered(pairs, types, expected):
    type_map = TypeMap.parse(pairs, types)
    type_map.check(TYPES, "the model")
    tagged = type_map.tagged(Tagged(TOKENS, SPANS, np.arange(4.0)))
    assert listed(tagged.spans) == expected
    assert tagged.scores.tolist() == [start for start, _ in expected]
    assert list(tagged.spans.names) == type_map.names(TYPES) == sorted({name for _, name in expected})

    corpus = Corpus.of(TOKENS, SPANS)
    corpus.exact_spans = SPANS
    corpus = type_map.corpus(corpus)
    assert listed(corpus.spans) == listed(corpus.gold) == expected
    assert listed(type_map.spans(Spans.empty())) == []


@pytest.mark.parametrize(
    ("pairs", "types", "message"),
    [
        (["PER"], [], "write OLD=NEW"),
        (["PER=A", "PER=B"], [], "once for a type"),
        (["PER="], [], "cannot be a type's name"),
        (["PER=a\tb"], [], "cannot be a type's name"),
        (["PERSON=PER"], [], "--map: the model has no type 'PERSON'; choose from LOC, ORG, PER"),
        ([], ["per"], "--types: the model has no type 'per'; did you mean 'PER'"),
        (["PER=PERSON"], ["PER"], "'PER' becomes 'PERSON'"),
        (["PER=O,LOC=O,ORG=O"], [], "leaves the model with no type"),
        ([], [""], "names no type"),
    ],
)
def test_a_wrong_map_is_refused(pairs, types, message):
    with pytest.raises(ConfigError, match=message):
        TypeMap.parse(pairs, types).check(TYPES, "the model")


def test_a_command_gets_both_options_as_one_argument():
    @click.command()
    @type_options
    @layout_options
    def command(type_map, layout):
        click.echo(f"{type_map.names(TYPES)} {layout.tag_column}")

    result = CliRunner().invoke(command, ["--map", "PER=A", "--types", "A,LOC", "--tag-column", "2"])
    assert result.output == "['A', 'LOC'] 2\n"
