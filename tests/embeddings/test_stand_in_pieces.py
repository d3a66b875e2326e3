"""A character keeps its vector at any place in a word, whichever place the tokenizer has a piece for."""

import json

import numpy as np
import pytest

from nerwin.embeddings.reduction import EmbeddingOptions, subword_table
from nerwin.embeddings.source import Source, gather
from nerwin.embeddings.vocabulary import read_vocabulary
from nerwin.features.spelling import Spelling

# Each lists "the", "中", "国" and "中国" in its own way.
TOKENIZERS = {
    "sentencepiece": {"model": {"vocab": [["▁the", 0], ["中", 0], ["国", 0], ["中国", 0]]}},
    "byte-level": {"model": {"vocab": ["Ġthe", "ä¸Ń", "åĽ½", "ä¸ŃåĽ½"]}, "decoder": {"type": "ByteLevel"}},
    "wordpiece": {"model": {"vocab": ["##the", "中", "国", "中国"], "continuing_subword_prefix": "##"}},
}


def vectors_of(table, words):
    return table.look_up(Spelling(words), np.zeros(len(words), bool))[0]


@pytest.mark.parametrize("family", TOKENIZERS)
def test_every_character_of_a_word_counts(tmp_path, family):
    (tmp_path / "tokenizer.json").write_text(json.dumps(TOKENIZERS[family]))
    matrix = np.random.default_rng(0).normal(size=(4, 3))
    vectors = gather(read_vocabulary(tmp_path / "tokenizer.json"), matrix, family)
    words = ["中", "国", "中国", "国中"]
    table = subword_table(EmbeddingOptions(family), "", words, Source(family, lambda: vectors))
    expected = [*table.vectors[1:], table.vectors[1:3].mean(axis=0)]
    np.testing.assert_allclose(vectors_of(table, words), expected, atol=1)


def test_xlm_r_has_a_vector_for_common_chinese_characters(corpora):
    words = list("的一是不了人我在有他这中大来上国个到说们为子和你地出道也时年")
    table = subword_table(EmbeddingOptions("hub:FacebookAI/xlm-roberta-base"), "utf-8", words)
    assert vectors_of(table, words).any(axis=1).all()
