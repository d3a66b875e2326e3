"""Learns a tokenizer from corpora of every kind, and tokenizes them as tagging would."""

import re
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
from nerwin.tokenize.characters import IDEOGRAPH, UNSPACED, shape
from nerwin.tokenize.corpus_stats import CorpusStats
from nerwin.tokenize.junctions import WordSplitter, affixes_at, junctions_of
from nerwin.tokenize.rules import (
    _ABBREVIATIONS,
    _ENOUGH,
    _LEARNED_STARTERS,
    _OTHER_JOINS,
    _STARTERS,
    _USUAL_JOINS,
    LONGEST_KNOWN_WORD,
    TokenizerOptions,
    TokenizerRules,
)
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


def learn_rules(corpus: Corpus, options: TokenizerOptions) -> TokenizerRules:
    """Each default stands unless the corpus speaks against it."""
    stats = CorpusStats(corpus.tokens)
    clitics, abbreviations, joins = _clitics(stats), _abbreviations(stats), _joins(stats)
    if clitics:
        joins |= {"a'a"}
    punkt = None
    if options.sentences == "punkt":
        from nerwin.tokenize.punkt import train_punkt

        punkt = train_punkt(corpus.tokens, abbreviations)
    dotted = sum(n for word, n in stats.marked.items() if word[-1] == "." and word[-2:-1].isalpha())
    undotted = sum(n for word, n in stats.before_inner_dot.items() if len(word) == 1 or word in abbreviations)
    return TokenizerRules(
        joins=joins,
        clitics=clitics,
        abbreviations=abbreviations,
        keeps_dots=undotted < max(dotted, _ENOUGH),
        ordinals=_ordinals(stats),
        by_character=_by_character(stats),
        known_words=_known_words(stats, joins),
        starters=_starters(stats),
        stops=frozenset(
            mark
            for mark, n in stats.last.items()
            if n >= max(2 * _ENOUGH, 0.9 * stats.counts[mark]) and re.fullmatch("[;:|§]", shape(mark))
        ),
        treebank=options.words == "treebank",
        punkt=punkt,
    )


def _joins(stats: CorpusStats) -> frozenset[str]:
    def stays(join: str) -> bool:
        inside, apart = stats.placings(join)
        if inside + apart < _ENOUGH:
            return join in _USUAL_JOINS
        # A mark that stands alone in the corpus may have had spaces around it, as dashes mostly do.
        weight = 0.25 if "^" not in join else 0.08 if join.endswith("-^") else 1
        return inside > weight * apart

    return frozenset(filter(stays, _USUAL_JOINS | _OTHER_JOINS))


def _clitics(stats: CorpusStats) -> frozenset[str]:
    alone: Counter[str] = Counter()
    attached: Counter[str] = Counter()
    for word, n in stats.marked.items():
        if "'" in word and len(word) <= LONGEST_KNOWN_WORD:
            head, _, tail = word.lower().rpartition("'")
            if head in ("", "n") and tail.isalpha() and len(tail) <= 5:
                alone[f"{head}'{tail}"] += n
            elif head.isalpha() and not tail:
                alone[head + "'"] += n
            elif head and tail:
                attached.update(dict.fromkeys([head + "'", "'" + tail, f"{head[-1]}'{tail}"], n))
    usual = TokenizerRules().clitics if alone["'s"] >= attached["'s"] else frozenset()
    learned = {clitic for clitic, n in alone.items() if n >= _ENOUGH}
    return frozenset(clitic for clitic in usual | learned if alone[clitic] >= attached[clitic])


def _abbreviations(stats: CorpusStats) -> frozenset[str]:
    counts = stats.counts
    stems = {
        word[:-1]
        for word, n in stats.marked.items()
        if word[-1] == "." and word[:-1].replace(".", "").isalpha() and word[-2] != "."
        if len(word) > 2 and n >= counts[word[:-1]] and (len(word) <= 5 or n > max(1, 5 * counts[word[:-1]]))
    }
    found = set()
    for stem in stems | _ABBREVIATIONS:
        lower = stem.lower()
        is_also_word = counts[lower] > max(2, counts[lower + "."])
        if not is_also_word and (stem in stems or stem == lower):
            found.add(lower)
        elif stem in _ABBREVIATIONS:
            found.add(stem.title() if stem == lower else stem)
        elif stem != lower and counts[stem + "."] > 2 * counts[stem] + 1:
            found.add(stem)
    return frozenset(found)


def _ordinals(stats: CorpusStats) -> bool:
    """As in `den 10. maj`. The number of a list's item does not count."""
    numbers = [f"{number}." for number in range(1, 32)]
    kept = sum(stats.counts[word] - stats.first[word] - stats.last[word] for word in numbers)
    return kept >= max(_ENOUGH, 2 * sum(stats.before_dot[word[:-1]] for word in numbers))


def _by_character(stats: CorpusStats) -> bool:
    single = stats.lengths == 1
    spaced = stats.first_kinds != ord("^")
    seen = stats.sightings[spaced].sum()
    if seen < _ENOUGH:  # no letters or digits to judge by
        return False
    return bool(np.average(single[spaced], weights=stats.sightings[spaced]) > 0.95)


def _known_words(stats: CorpusStats, joins: frozenset[str]) -> frozenset[str]:
    """Words of scripts without spaces, and exceptions such as e-mail, C++ and US$."""
    known = set()
    if IDEOGRAPH in stats.shapes or UNSPACED in stats.shapes:
        for word in stats.counts:
            if UNSPACED in (shaped := shape(word)) or (IDEOGRAPH in shaped and len(word) > 1):
                known.add(word)
    cut = "".join(mark for mark in "-/&" if f"a{mark}a" not in joins)
    exception = re.compile(rf"[^\W\d_]+(?:[\0{re.escape(cut)}][^\W\d_]+|[+#$]+)|&[a-z]+;")
    known.update(word for word, n in stats.marked.items() if n > 1 and exception.fullmatch(word))
    return frozenset(word for word in known if len(word) <= LONGEST_KNOWN_WORD)


def _starters(stats: CorpusStats) -> frozenset[str]:
    counts = stats.counts
    common = Counter(
        {
            word.lower(): counts[word.lower()]
            for word, n in stats.first.items()
            if n > 2 and word.istitle() and word.isalpha() and 2 * n >= counts[word]
            if counts[word.lower()] >= max(_ENOUGH, counts[word] - n)
        }
    )
    return _STARTERS | {word for word, _ in common.most_common(_LEARNED_STARTERS)}
