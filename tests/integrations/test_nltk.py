import pickle
from itertools import islice, repeat

import pytest
from conftest import ROOT
from nltk import Tree
from nltk.chunk import ChunkParserI, conlltags2tree, tree2conlltags

import nerwin
from nerwin.data.schemes import tags_of
from nerwin.integrations import nltk as adapter
from nerwin.integrations.nltk import Chunker
from nerwin.io.corpora import read_corpus

WORDS = ["She", "flew", "to", "London", "with", "Maria", "Okafor", "."]
PAIRS = list(zip(WORDS, ["PRP", "VBD", "TO", "NNP", "IN", "NNP", "NNP", "."]))


def tree_of(tokens, place="LOC", person="PER"):
    return Tree("S", [*tokens[:3], Tree(place, tokens[3:4]), tokens[4], Tree(person, tokens[5:7]), tokens[7]])


@pytest.fixture(scope="module")
def chunker(model_path):
    return Chunker(model_path)


@pytest.fixture(scope="module")
def gold():
    corpus = read_corpus([str(ROOT / "data/test.conll")]).corpus
    numbers, names = tags_of(corpus.spans, corpus.tokens)
    tags = map(names.__getitem__, numbers)
    return [
        conlltags2tree([(word, "X", next(tags)) for word in words]) for words in corpus.tokens.sentences()
    ]


@pytest.mark.parametrize("tokens", [WORDS, PAIRS])
def test_trees_have_the_shape_of_ne_chunks(chunker, tokens):
    assert isinstance(chunker, ChunkParserI)
    assert chunker.parse(tokens) == chunker.parse_one(iter(tokens)) == tree_of(tokens)
    assert chunker.parse_all(tokens) == [tree_of(tokens)]
    assert chunker.parse([]) == Tree("S", [])
    assert pickle.loads(pickle.dumps(chunker)).parse(tokens) == tree_of(tokens)


def test_types_can_be_renamed_or_merged(chunker):
    assert Chunker(chunker.tagger, labels={"PER": "PERSON"}).parse(PAIRS) == tree_of(PAIRS, person="PERSON")
    assert Chunker(chunker.tagger, binary=True).parse(PAIRS) == tree_of(PAIRS, "NE", "NE")
    with pytest.raises(nerwin.NerwinError, match="no type 'PERSON'"):
        Chunker(chunker.tagger, labels={"PERSON": "PER"})


def test_sentences_go_in_lazy_batches(chunker, gold, monkeypatch):
    sentences, calls, tag_tokens = [tree.leaves() for tree in gold], [], chunker.tagger.tag_tokens
    expected = tag_tokens([word for word, _ in sentence] for sentence in sentences)
    monkeypatch.setattr(adapter, "BATCH_SENTENCES", 50)
    monkeypatch.setattr(chunker.tagger, "tag_tokens", lambda batch: calls.append(1) or tag_tokens(batch))
    assert [[tag for *_, tag in tree2conlltags(tree)] for tree in chunker.parse_sents(sentences)] == expected
    assert len(calls) == -(-len(sentences) // 50)
    assert list(islice(chunker.parse_sents(repeat(WORDS)), 2)) == [tree_of(WORDS)] * 2


def test_accuracy_is_what_nltk_would_count(chunker, gold):
    ours, theirs = chunker.accuracy(iter(gold)), ChunkParserI.accuracy(chunker, gold)
    assert 0.5 < ours.f_measure() < 1
    assert (str(ours), ours.missed()) == (str(theirs), theirs.missed())
    bare = chunker.accuracy([tree_of(WORDS, place="ORG")])
    assert (bare.f_measure(), bare.accuracy()) == (0.5, 7 / 8)


def test_raw_text_is_refused(chunker):
    for call in (lambda: chunker.parse("She flew."), lambda: list(chunker.parse_sents(WORDS))):
        with pytest.raises(TypeError, match="list of tokens"):
            call()
