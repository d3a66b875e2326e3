"""Learns a tokenizer from corpora of every kind, and tokenizes them as tagging would."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nerwin.data.arrays import bounds_of, ranges
from nerwin.data.corpus import Corpus, join
from nerwin.data.tokens import Tokens, Vocab
from nerwin.tokenize.alignment import (
    are_inside,
    in_characters,
    retokenize,
    token_positions,
    without_space_tokens,
)
from nerwin.tokenize.junctions import WordSplitter, affixes_at, junctions_of
from nerwin.tokenize.rules import TokenizerOptions, TokenizerRules, learn_rules
from nerwin.tokenize.tokenizer import Tokenizer

# A split is learned if enough entities need it, since a few edges inside words are slips of the mouse...
_FEWEST_EDGES = 2
_SHARE_OF_ENTITIES = 0.001
# ...and if they are a large enough share of the places where it would split a word.
_JUNCTION_SHARE = 0.02
_AFFIX_SHARE = 0.3
_FINAL_DOT = "a."


def learn_tokenizer(corpora: Sequence[Corpus], options: TokenizerOptions) -> TokenizerRules:
    """The rules of the corpora's tokens, adjusted so that entities in raw text are whole tokens."""
    corpora = list(map(without_space_tokens, corpora))
    rules = learn_rules(join(corpora), options)
    with_text = [corpus for corpus in corpora if corpus.texts is not None]
    if not with_text:
        return rules
    annotated = join(with_text)
    abbreviations = rules.abbreviations | _abbreviations_in_names(annotated)
    return _with_splits(replace(rules, abbreviations=abbreviations), annotated)


def tokenize_corpus(corpus: Corpus, rules: TokenizerRules) -> Corpus:
    """Raw text is tokenized anew. A column file keeps its tokens, but for splits that spans have taught."""
    corpus = without_space_tokens(corpus)
    if corpus.texts is not None:
        return retokenize(corpus, Tokenizer(rules))
    return split_words(corpus, rules)


def _abbreviations_in_names(corpus: Corpus) -> set[str]:
    """The words whose dot mostly stands inside an entity, where it cannot end a sentence."""
    tokens = corpus.tokens
    starts, ends = token_positions(corpus)
    dots = np.flatnonzero(tokens.ids == tokens.vocab.ids.get(".", -1))
    dots = dots[(dots > 0) & (starts[dots] == ends[dots - 1])]
    in_entity = are_inside(dots, corpus.spans) & are_inside(dots + 1, corpus.spans)
    everywhere = Counter(tokens.ids[dots - 1].tolist())
    inside = Counter(tokens.ids[dots[in_entity] - 1].tolist())
    words = tokens.vocab.words
    usual = (
        words[word] for word, count in inside.items() if count >= max(_FEWEST_EDGES, everywhere[word] / 2)
    )
    return {word for word in usual if word.isalpha()}


def _with_splits(rules: TokenizerRules, annotated: Corpus) -> TokenizerRules:
    corpus = retokenize(annotated, Tokenizer(rules))
    edges = _edges_inside_words(corpus, annotated)
    if not edges:
        return rules
    needed_junctions, needed_affixes = _count_splits(edges)
    all_junctions, all_affixes = _count_splits(_places_inside_words(corpus.tokens))
    fewest = max(_FEWEST_EDGES, _SHARE_OF_ENTITIES * len(annotated.spans.starts))

    def chosen(needed: Counter[str], possible: Counter[str], share: float) -> frozenset[str]:
        return frozenset(
            split for split, count in needed.items() if count >= max(fewest, share * possible[split])
        )

    junctions = chosen(needed_junctions, all_junctions, _JUNCTION_SHARE)
    return replace(
        rules,
        # The sentence rules know of dots that are split from abbreviations only by this setting.
        keeps_dots=rules.keeps_dots and _FINAL_DOT not in junctions,
        junctions=junctions,
        affixes=chosen(needed_affixes, all_affixes, _AFFIX_SHARE),
    )


def _edges_inside_words(corpus: Corpus, annotated: Corpus) -> Counter[tuple[str, int]]:
    """How often an entity begins or ends at each position inside each word."""
    marked = in_characters(annotated, annotated.spans)
    edges = np.union1d(marked.starts, marked.ends)
    starts, ends = token_positions(corpus)
    holders = ends.searchsorted(edges, "right")
    is_inside = starts.searchsorted(edges) > holders
    holders = holders[is_inside]
    words = map(corpus.tokens.vocab.words.__getitem__, corpus.tokens.ids[holders].tolist())
    return Counter(zip(words, (edges[is_inside] - starts[holders]).tolist()))


def _places_inside_words(tokens: Tokens) -> Counter[tuple[str, int]]:
    counts = zip(tokens.vocab.words, np.bincount(tokens.ids).tolist())
    return Counter({(word, at): count for word, count in counts for at in range(1, min(len(word), 100))})


def _count_splits(places: Counter[tuple[str, int]]) -> tuple[Counter[str], Counter[str]]:
    """For each junction and each affix, how many of the places it would split."""
    junctions: Counter[str] = Counter()
    affixes: Counter[str] = Counter()
    by_word = {word: junctions_of(word) for word in {word for word, _ in places}}
    for (word, position), count in places.items():
        junction = by_word[word].get(position)
        if junction == "aa":  # to split between any two letters would leave no words
            affixes.update(dict.fromkeys(affixes_at(word, position), count))
        elif junction and junction != "00":
            junctions[junction] += count
    return junctions, affixes


def split_words(corpus: Corpus, rules: TokenizerRules) -> Corpus:
    """The corpus, without raw text, with its words split where spans have taught that."""
    if not (rules.junctions or rules.affixes):
        return corpus
    splitter = WordSplitter(rules.junctions, rules.affixes)
    tokens = corpus.tokens
    parts = [splitter.split(word) for word in tokens.vocab.words]
    vocab = Vocab()
    part_ids = vocab.number([part for word in parts for part in word])
    part_bounds = bounds_of(list(map(len, parts)))
    sizes = np.diff(part_bounds)[tokens.ids]
    moved = bounds_of(sizes)
    ids = part_ids[ranges(part_bounds[tokens.ids], part_bounds[tokens.ids + 1])]
    return replace(
        corpus,
        tokens=Tokens(vocab, ids, moved[tokens.sentence_bounds], tokens.document_bounds),
        spans=corpus.spans._replace(starts=moved[corpus.spans.starts], ends=moved[corpus.spans.ends]),
        lines=corpus.lines.repeat(sizes),
        texts=None,
    )
