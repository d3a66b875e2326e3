"""Learns a tokenizer from corpora of every kind, and tokenizes them as tagging would."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nerwin.text.annotations import (
    are_inside,
    in_characters,
    retokenize,
    token_positions,
    without_space_tokens,
)
from nerwin.text.arrays import bounds_of, ranges
from nerwin.text.conventions import Conventions, TokenizerOptions, learn_conventions
from nerwin.text.corpus import Corpus, join
from nerwin.text.junctions import WordSplitter, affixes_at, junctions_of
from nerwin.text.tokenizer import Tokenizer
from nerwin.text.tokens import Lexicon, Tokens

# A split is learned if enough entities need it, since a few edges inside words are slips of the mouse...
_FEWEST_EDGES = 2
_SHARE_OF_ENTITIES = 0.001
# ...and if they are a large enough share of the places where it would split a word.
_JUNCTION_SHARE = 0.02
_AFFIX_SHARE = 0.3
_FINAL_DOT = "a."


def learn_tokenizer(corpora: Sequence[Corpus], options: TokenizerOptions) -> Conventions:
    """The conventions of the corpora's tokens, adjusted so that entities in raw text are whole tokens."""
    corpora = list(map(without_space_tokens, corpora))
    conventions = learn_conventions(join(corpora), options)
    with_text = [corpus for corpus in corpora if corpus.texts is not None]
    if not with_text:
        return conventions
    annotated = join(with_text)
    abbreviations = conventions.abbreviations | _abbreviations_in_names(annotated)
    return _with_splits(replace(conventions, abbreviations=abbreviations), annotated)


def tokenize_corpus(corpus: Corpus, conventions: Conventions) -> Corpus:
    """Raw text is tokenized anew. A column file keeps its tokens, but for splits that spans have taught."""
    corpus = without_space_tokens(corpus)
    if corpus.texts is not None:
        return retokenize(corpus, Tokenizer(conventions))
    return split_words(corpus, conventions)


def _abbreviations_in_names(corpus: Corpus) -> set[str]:
    """The words whose dot mostly stands inside an entity, where it cannot end a sentence."""
    tokens = corpus.tokens
    starts, ends = token_positions(corpus)
    dots = np.flatnonzero(tokens.ids == tokens.lexicon.ids.get(".", -1))
    dots = dots[(dots > 0) & (starts[dots] == ends[dots - 1])]
    in_entity = are_inside(dots, corpus.spans) & are_inside(dots + 1, corpus.spans)
    everywhere = Counter(tokens.ids[dots - 1].tolist())
    inside = Counter(tokens.ids[dots[in_entity] - 1].tolist())
    words = tokens.lexicon.words
    usual = (
        words[word] for word, count in inside.items() if count >= max(_FEWEST_EDGES, everywhere[word] / 2)
    )
    return {word for word in usual if word.isalpha()}


def _with_splits(conventions: Conventions, annotated: Corpus) -> Conventions:
    corpus = retokenize(annotated, Tokenizer(conventions))
    edges = _edges_inside_words(corpus, annotated)
    if not edges:
        return conventions
    needed_junctions, needed_affixes = _count_splits(edges)
    all_junctions, all_affixes = _count_splits(_places_inside_words(corpus.tokens))
    fewest = max(_FEWEST_EDGES, _SHARE_OF_ENTITIES * len(annotated.spans.starts))

    def chosen(needed: Counter[str], possible: Counter[str], share: float) -> frozenset[str]:
        return frozenset(
            split for split, count in needed.items() if count >= max(fewest, share * possible[split])
        )

    junctions = chosen(needed_junctions, all_junctions, _JUNCTION_SHARE)
    return replace(
        conventions,
        # The sentence rules know of dots that are split from abbreviations only by this setting.
        keeps_dots=conventions.keeps_dots and _FINAL_DOT not in junctions,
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
    words = map(corpus.tokens.lexicon.words.__getitem__, corpus.tokens.ids[holders].tolist())
    return Counter(zip(words, (edges[is_inside] - starts[holders]).tolist()))


def _places_inside_words(tokens: Tokens) -> Counter[tuple[str, int]]:
    counts = zip(tokens.lexicon.words, np.bincount(tokens.ids).tolist())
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


def split_words(corpus: Corpus, conventions: Conventions) -> Corpus:
    """The corpus, without raw text, with its words split where spans have taught that."""
    if not (conventions.junctions or conventions.affixes):
        return corpus
    splitter = WordSplitter(conventions.junctions, conventions.affixes)
    tokens = corpus.tokens
    parts = [splitter.split(word) for word in tokens.lexicon.words]
    lexicon = Lexicon()
    part_ids = lexicon.number([part for word in parts for part in word])
    part_bounds = bounds_of(list(map(len, parts)))
    sizes = np.diff(part_bounds)[tokens.ids]
    moved = bounds_of(sizes)
    ids = part_ids[ranges(part_bounds[tokens.ids], part_bounds[tokens.ids + 1])]
    return replace(
        corpus,
        tokens=Tokens(lexicon, ids, moved[tokens.sentence_bounds], tokens.document_bounds),
        spans=corpus.spans._replace(starts=moved[corpus.spans.starts], ends=moved[corpus.spans.ends]),
        lines=corpus.lines.repeat(sizes),
        texts=None,
    )
