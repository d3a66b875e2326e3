"""The cached tokenizer, which works on many chunks at once, beside the plain one."""

import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_tokenizer import PlainTokenizer

from nerwin.data.tokens import Vocab
from nerwin.tokenize import chunks
from nerwin.tokenize.chunks import ChunkCache
from nerwin.tokenize.rules import LEARNABLE_JOINS, TokenizerRules

PIECES = [
    *[
        "Ada",
        "The",
        "the",
        "THE",
        "of",
        "e",
        "l",
        "1",
        "20",
        "1,5",
        "U.S",
        "Mr",
        "HK",
        "anti",
        "s",
        "n't",
        "'s",
    ],
    *[
        "www.",
        "a@b.io",
        "http://",
        ".com",
        ":)",
        "<3",
        "...",
        "İ",
        "ß",
        "Ǆ",
        "²",
        "дом",
        "Дом",
        "\u1112\u1161",
    ],
    *"éñ한울中文北京カがก\u0e49ปไक\u093f😀🏽🇩",
    *".,!?'\"’“”()-@#$/:;_%+&。…；",
    *" \t\n\r\xa0\x85\u2028\u3000\x1f\0\u0301\u200b\u200d\ufeff\ufe0f\xad\ud800",
    *[" ", " ", " ", ". ", ", ", "\n"],
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=60).map("".join)


def subsets(entries):
    return st.frozensets(st.sampled_from(sorted(entries.split() if isinstance(entries, str) else entries)))


RULES = st.builds(
    TokenizerRules,
    joins=subsets(LEARNABLE_JOINS),
    clitics=subsets("'s n't l' 'e é'"),
    abbreviations=subsets("mr Ada é дом 中"),
    keeps_dots=st.booleans(),
    ordinals=st.booleans(),
    by_character=st.booleans(),
    known_words=subsets("HK$ e-e 中文 文北 北京 中文北京 京中 カが ก ก้ป ปไ ไปไ é! 1.1"),
    stops=subsets("； ; 。 ..."),
    junctions=st.just(frozenset()) | subsets("a0 0a aA hh ha a- -a a' 'a a. 0h"),
    affixes=st.just(frozenset()) | subsets("anti- l- -s -of -дом é-"),
)


def tokens(cache, vocab, text):
    rows, starts = cache.tokens_of(text)
    words = [vocab.words[at] for at in rows["id"]]
    assert rows["length"].tolist() == list(map(len, words))
    return list(zip(starts.tolist(), words, rows["width"], map(chr, rows["kind"]), map(chr, rows["gap"])))


def check(rules, texts):
    vocab = Vocab(["", "given\nword", "Ada"])
    cache, plain = ChunkCache(rules, vocab), PlainTokenizer(rules)
    for text in texts:
        assert tokens(cache, vocab, text) == list(plain.tokens(text))


def long_text(seed, pieces=PIECES, size=chunks._SHORT_TEXT):
    return "".join(random.Random(seed).choices(pieces, k=size))


@settings(max_examples=200)
@given(RULES, st.lists(TEXTS, max_size=3))
def test_short_texts(rules, texts):
    check(rules, 2 * texts)


@settings(max_examples=15)
@given(RULES, st.integers())
def test_long_texts(rules, seed):
    check(rules, [long_text(seed), long_text(seed + 1), long_text(seed)])


@settings(max_examples=15)
@given(RULES, TEXTS)
def test_treebank(rules, text):
    check(replace(rules, treebank=True), [text, "a,b." * 300])


@pytest.mark.parametrize("letters", ["中文北京。", "กปไ\u0e49", "ขคง" * 80 + "ก\u0e49"])
def test_scripts_without_spaces(letters):
    known = frozenset(["中文", "文北", "北京", "中文北京", "京中", "ก", "ก้ป", "ปไ", "ไปไ"])
    check(TokenizerRules(known_words=known), [long_text(0, letters)])


def test_text_with_no_chunks_or_one():
    check(TokenizerRules(), [" " * 9000, " " * 9000 + "é", "", "a" * 9000])


def test_full_caches_start_afresh(monkeypatch):
    monkeypatch.setattr(chunks, "MOST_CACHED_ROWS", 3000)
    monkeypatch.setattr(chunks, "MOST_PACKED_BYTES", 5000)
    texts = [long_text(seed, size=size) for seed in range(10) for size in (100, chunks._SHORT_TEXT)]
    check(TokenizerRules(), texts)
    cache = ChunkCache(TokenizerRules(), Vocab())
    sizes = [len(cache.tokens_of(text)[0]) for text in texts]
    assert len(cache._rows) <= 3000 + max(sizes) < sum(sizes)
    assert len(cache._packed_rows) < 60


@pytest.mark.parametrize("file", ["wnut17/dev.conll", "klue/dev.tsv", "small-exports/prodigy-fashion.jsonl"])
def test_real_text(corpora, file):
    text = (corpora / file).read_text("utf-8")[:60_000]
    rules = TokenizerRules(known_words=frozenset(["US$", ":D"]), junctions=frozenset(["hh", "0a"]))
    check(rules, [text, text.replace("\t", "")])
