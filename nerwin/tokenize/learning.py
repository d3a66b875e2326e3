"""Learns a tokenizer's rules from labelled corpora.

`learn_rules` infers them from the tokens: a default applies unless the corpus shows otherwise.
`learn_tokenizer` also adjusts them to span-annotated text, so that its entities become whole tokens.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from string import ascii_letters, digits
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools, Ints, bounds_of, code_points, owners, ranges
from nerwin.data.byte_strings import EncodedText
from nerwin.data.corpus import Corpus, join
from nerwin.data.tokens import Tokens, Vocab
from nerwin.tokenize.alignment import (
    are_inside,
    edges_inside_tokens,
    in_characters,
    retokenize,
    token_positions,
    without_space_tokens,
)
from nerwin.tokenize.characters import IDEOGRAPH, SYMBOL, UNSPACED, fold, shape
from nerwin.tokenize.junctions import (
    BEFORE_DOT,
    BETWEEN_DIGITS,
    BETWEEN_LETTERS,
    WordSplitter,
    affixes_at,
    junctions_of,
)
from nerwin.tokenize.rules import (
    DEFAULT_ABBREVIATIONS,
    DEFAULT_CLITICS,
    DEFAULT_JOINS,
    DEFAULT_STARTERS,
    DIGIT,
    EDGE,
    LEARNABLE_JOINS,
    LETTER,
    LONGEST_KNOWN_WORD,
    TokenizerOptions,
    TokenizerRules,
)
from nerwin.tokenize.tokenizer import Tokenizer

_ENOUGH = 5  # occurrences that can overturn a default

# A mark that is a token in the corpus may have had spaces around it, as dashes mostly do.
# It then counts for less than one inside a token.
_LONE_INNER_MARK_WEIGHT = 0.25
_LONE_FINAL_HYPHEN_WEIGHT = 0.08

_LONGEST_CLITIC = 5  # letters after the apostrophe
_LONGEST_USUAL_ABBREVIATION = 5  # characters, with the dot
_LONG_ABBREVIATION_RATIO = 5  # a longer one must be this many times as common with its dot as without
_DAYS_OF_MONTH = range(1, 32)
_BY_CHARACTER_SHARE = 0.95
_MOST_LEARNED_STARTERS = 60
_FEWEST_STARTS = 3
_FEWEST_STOPS = 2 * _ENOUGH
_STOP_SHARE = 0.9  # of a mark's occurrences, which must end a sentence
_STOP_SHAPES = (";", ":", "|", SYMBOL)

# A split is learned if enough entities need it, since a few edges inside words are annotation slips...
_FEWEST_EDGES = 2
_SHARE_OF_ENTITIES = 0.001
# ...and if they are a large enough share of the positions where it would split a word.
_JUNCTION_SHARE = 0.02
_AFFIX_SHARE = 0.3
_MOST_POSITIONS = 100  # that are counted in one word

# For each character of a shape, how a join writes it as a neighbour.
_SIDES = np.full(256, ord(EDGE), np.uint8)
_SIDES[code_points(ascii_letters)] = ord(LETTER)
_SIDES[code_points(digits)] = ord(DIGIT)

_WordPositions = Counter[tuple[str, int]]  # how often each position inside each word occurs


def learn_tokenizer(corpora: Sequence[Corpus], options: TokenizerOptions) -> TokenizerRules:
    """The rules of the corpora's tokens, adjusted so that entities in raw text are whole tokens."""
    corpora = [without_space_tokens(corpus) for corpus in corpora]
    rules = learn_rules(join(corpora), options)
    with_text = [corpus for corpus in corpora if corpus.texts is not None]
    if not with_text:
        return rules
    annotated = join(with_text)
    rules = replace(rules, abbreviations=rules.abbreviations | _abbreviations_in_entities(annotated))
    return _with_splits(rules, annotated)


def learn_rules(corpus: Corpus, options: TokenizerOptions) -> TokenizerRules:
    """The rules that the corpus's tokens follow. Its entities play no part."""
    stats = CorpusStats(corpus.tokens)
    abbreviations = _abbreviations(stats)
    clitics = _clitics(stats)
    joins = _joins(stats)
    if clitics:
        joins |= {"a'a"}  # clitics are split from whole words
    punkt = None
    if options.sentences == "punkt":
        from nerwin.tokenize.punkt import train_punkt

        punkt = train_punkt(corpus.tokens, abbreviations)
    return TokenizerRules(
        joins=joins,
        clitics=clitics,
        abbreviations=abbreviations,
        keeps_dots=_keeps_dots(stats, abbreviations),
        ordinals=_has_ordinals(stats),
        by_character=_is_by_character(stats),
        known_words=_known_words(stats, joins),
        starters=_starters(stats),
        stops=_stops(stats),
        treebank=options.words == "treebank",
        punkt=punkt,
    )


def tokenize_corpus(corpus: Corpus, rules: TokenizerRules) -> Corpus:
    """Tokenizes raw text as tagging would. A column file keeps its tokens, except for learned splits."""
    corpus = without_space_tokens(corpus)
    if corpus.texts is not None:
        return retokenize(corpus, Tokenizer(rules))
    return split_words(corpus, rules)


def split_words(corpus: Corpus, rules: TokenizerRules) -> Corpus:
    """Splits the corpus's words at the rules' junctions and affixes, if any. That drops its raw text."""
    if not (rules.junctions or rules.affixes):
        return corpus
    tokens = corpus.tokens
    text = "".join(tokens.vocab.words)
    word_bounds = bounds_of([len(word) for word in tokens.vocab.words])
    splits = WordSplitter(rules.junctions, rules.affixes).splits(text, word_bounds[1:])
    splits = np.setdiff1d(splits, word_bounds)
    bounds = np.sort(np.append(word_bounds, splits))
    vocab = Vocab()
    part_ids = vocab.number(EncodedText(text).parts(bounds[:-1], bounds[1:]))
    part_bounds = np.arange(len(word_bounds)) + splits.searchsorted(word_bounds)
    ids = part_ids[ranges(part_bounds[tokens.ids], part_bounds[tokens.ids + 1])]
    part_counts = np.diff(part_bounds)[tokens.ids]
    new_positions = bounds_of(part_counts)
    spans = corpus.spans
    return replace(
        corpus,
        tokens=Tokens(vocab, ids, new_positions[tokens.sentence_bounds], tokens.document_bounds),
        spans=spans._replace(starts=new_positions[spans.starts], ends=new_positions[spans.ends]),
        lines=corpus.lines.repeat(part_counts),
        texts=None,
    )


class _Marks(NamedTuple):
    """Punctuation marks with their neighbours, as the code points that a join would have."""

    left: Ints
    mark: Ints
    right: Ints


class CorpusStats:
    """The counts from which rules are learned. Python loops only over the corpus's distinct words."""

    def __init__(self, tokens: Tokens) -> None:
        ids = tokens.ids
        sentence_bounds = tokens.sentence_bounds
        words = [fold(word) or " " for word in tokens.vocab.words]
        self._words = words
        self.frequencies = np.bincount(ids, minlength=len(words))  # (words,)
        self.lengths = np.fromiter(map(len, words), np.intp, len(words))
        self.counts = self._count(ids)
        self.with_marks = {word: count for word, count in self.counts.items() if not word.isalnum()}
        self.sentence_initial = self._count(ids[sentence_bounds[:-1]])
        self.sentence_final = self._count(ids[sentence_bounds[1:] - 1])

        # The shapes of all words in one string, with a space on either side of each.
        self.shapes = shape(f" {' '.join(words)} ")
        characters = code_points(self.shapes)
        sides = _SIDES[characters]
        spaces = bounds_of(self.lengths + 1)
        first_characters = characters[spaces[:-1] + 1]
        first_sides = _SIDES[first_characters]
        last_sides = sides[spaces[1:] - 1]
        self.starts_alphanumeric = first_sides != ord(EDGE)

        # Marks inside words. A URL says nothing about how prose is tokenized, nor does a lone mark.
        weights = np.where(self.lengths > 1, self.frequencies, 0)
        weights[[number for number, word in enumerate(words) if "://" in word]] = 0
        inner = np.flatnonzero((sides == ord(EDGE)) & (characters != ord(" ")))
        self._inner_marks = _Marks(sides[inner - 1], characters[inner], sides[inner + 1])
        self._inner_weights = weights[owners(spaces)[inner]]

        # Marks that are tokens, with the neighbours that they may have been split from.
        may_touch = _may_touch_previous(tokens)
        is_mark = (self.lengths == 1) & ~self.starts_alphanumeric
        lone = np.flatnonzero(is_mark[ids])
        next_ids = ids.take(lone + 1, mode="clip")
        self._lone_marks = _Marks(
            left=np.where(may_touch[lone], last_sides[ids[lone - 1]], ord(EDGE)),
            mark=first_characters[ids[lone]],
            right=np.where(may_touch[lone + 1], first_sides[next_ids], ord(EDGE)),
        )

        dots = lone[(self._lone_marks.mark == ord(".")) & may_touch[lone]]
        inner_dots = dots[~np.isin(dots + 1, sentence_bounds)]
        self.before_dot = self._count(ids[dots - 1])
        self.before_inner_dot = self._count(ids[inner_dots - 1])  # a dot that does not end its sentence

    def _count(self, ids: Ints) -> Counter[str]:
        frequencies = np.bincount(ids)
        seen_words = compress(self._words, frequencies.tolist())
        counts: Counter[str] = Counter()
        for word, count in zip(seen_words, frequencies[frequencies > 0].tolist()):
            counts[word] = counts.get(word, 0) + count  # two spellings may fold to one
        return counts

    def times_joined(self, join: str) -> int:
        """How often the mark of a join such as `a-0` is inside a token."""
        left, mark, right = map(ord, join)
        found = self._inner_marks
        matches = (found.left == left) & (found.mark == mark) & (found.right == right)
        return int(self._inner_weights[matches].sum())

    def times_split(self, join: str) -> int:
        """How often the mark of a join is a token of its own. An edge matches any neighbour."""
        left, mark, right = map(ord, join)
        found = self._lone_marks
        matches = found.mark == mark
        if left != ord(EDGE):
            matches &= found.left == left
        if right != ord(EDGE):
            matches &= found.right == right
        return int(matches.sum())


def _may_touch_previous(tokens: Tokens) -> Bools:
    """(tokens + 1,). Without offsets, any two neighbours in a sentence may have touched."""
    may_touch = np.ones(len(tokens) + 1, bool)
    if tokens.starts is not None and tokens.ends is not None:
        may_touch[1:-1] = tokens.starts[1:] == tokens.ends[:-1]
    may_touch[tokens.sentence_bounds] = False
    return may_touch


# Rules that the tokens show.


def _joins(stats: CorpusStats) -> frozenset[str]:
    def is_kept(join: str) -> bool:
        joined = stats.times_joined(join)
        split = stats.times_split(join)
        if joined + split < _ENOUGH:
            return join in DEFAULT_JOINS
        if EDGE not in join:
            return joined > _LONE_INNER_MARK_WEIGHT * split
        if join.endswith("-" + EDGE):
            return joined > _LONE_FINAL_HYPHEN_WEIGHT * split
        return joined > split

    return frozenset(filter(is_kept, LEARNABLE_JOINS))


def _clitics(stats: CorpusStats) -> frozenset[str]:
    """The clitics that are tokens at least as often as they are part of a word."""
    alone: Counter[str] = Counter()
    attached: Counter[str] = Counter()
    for word, count in stats.with_marks.items():
        if "'" not in word or len(word) > LONGEST_KNOWN_WORD:
            continue
        head, _, tail = word.lower().rpartition("'")
        if head in ("", "n") and tail.isalpha() and len(tail) <= _LONGEST_CLITIC:
            alone[f"{head}'{tail}"] += count
        elif head.isalpha() and not tail:
            alone[f"{head}'"] += count
        elif head and tail:
            for clitic in (f"{head}'", f"'{tail}", f"{head[-1]}'{tail}"):
                attached[clitic] += count
    candidates = {clitic for clitic, count in alone.items() if count >= _ENOUGH}
    if alone["'s"] >= attached["'s"]:
        candidates |= DEFAULT_CLITICS
    return frozenset(clitic for clitic in candidates if alone[clitic] >= attached[clitic])


def _abbreviations(stats: CorpusStats) -> frozenset[str]:
    """An abbreviation that is also a word in lower case, such as `No.`, counts only with its capital."""
    counts = stats.counts
    seen = {word[:-1] for word in stats.with_marks if _is_dotted_abbreviation(word, counts)}
    found = set()
    for stem in seen | DEFAULT_ABBREVIATIONS:
        lower = stem.lower()
        is_also_word = counts[lower] > max(2, counts[lower + "."])
        if not is_also_word and (stem in seen or stem == lower):
            found.add(lower)
        elif stem in DEFAULT_ABBREVIATIONS:
            found.add(stem.title() if stem == lower else stem)
        elif stem != lower and counts[stem + "."] > 2 * counts[stem] + 1:
            found.add(stem)
    return frozenset(found)


def _is_dotted_abbreviation(word: str, counts: Counter[str]) -> bool:
    """Whether the word is letters and a final dot, and is usually written with that dot."""
    if not word.endswith(".") or word.endswith(".."):
        return False
    stem = word[:-1]
    if len(stem) < 2 or not stem.replace(".", "").isalpha():
        return False
    if len(word) <= _LONGEST_USUAL_ABBREVIATION:
        return counts[word] >= counts[stem]
    return counts[word] > max(1, _LONG_ABBREVIATION_RATIO * counts[stem])


def _keeps_dots(stats: CorpusStats, abbreviations: frozenset[str]) -> bool:
    kept = sum(count for word, count in stats.with_marks.items() if word[-1] == "." and word[-2:-1].isalpha())
    split = sum(
        count for word, count in stats.before_inner_dot.items() if len(word) == 1 or word in abbreviations
    )
    return split < max(kept, _ENOUGH)


def _has_ordinals(stats: CorpusStats) -> bool:
    """As in `den 10. maj`. A number at the edge of a sentence, such as a list item's, does not count."""
    kept = 0
    split = 0
    for day in _DAYS_OF_MONTH:
        ordinal = f"{day}."
        kept += stats.counts[ordinal] - stats.sentence_initial[ordinal] - stats.sentence_final[ordinal]
        split += stats.before_dot[str(day)]
    return kept >= max(_ENOUGH, 2 * split)


def _is_by_character(stats: CorpusStats) -> bool:
    """Whether nearly all tokens of letters or digits are one character long."""
    frequencies = stats.frequencies[stats.starts_alphanumeric]
    if frequencies.sum() < _ENOUGH:
        return False
    is_single = stats.lengths[stats.starts_alphanumeric] == 1
    return bool(np.average(is_single, weights=frequencies) > _BY_CHARACTER_SHARE)


def _known_words(stats: CorpusStats, joins: frozenset[str]) -> frozenset[str]:
    """Words of scripts without spaces, and repeated exceptions to the joins."""
    known = set()
    if IDEOGRAPH in stats.shapes or UNSPACED in stats.shapes:
        for word in stats.counts:
            shaped = shape(word)
            if UNSPACED in shaped or (IDEOGRAPH in shaped and len(word) > 1):
                known.add(word)

    letters = r"[^\W\d_]+"
    splitting_marks = "".join(mark for mark in "-/&" if LETTER + mark + LETTER not in joins)
    splitting_mark = rf"[\0{re.escape(splitting_marks)}]"  # NUL keeps the class from being empty
    exception = re.compile(
        f"{letters}(?:{splitting_mark}{letters}"  # e-mail
        "|[+#$]+)"  # C++, US$
        "|&[a-z]+;"  # &amp;
    )
    known.update(word for word, count in stats.with_marks.items() if count > 1 and exception.fullmatch(word))
    return frozenset(word for word in known if len(word) <= LONGEST_KNOWN_WORD)


def _starters(stats: CorpusStats) -> frozenset[str]:
    """Adds the commonest words that have a capital mostly at the start of a sentence."""
    candidates: Counter[str] = Counter()
    for word, starts in stats.sentence_initial.items():
        if starts < _FEWEST_STARTS or not (word.istitle() and word.isalpha()):
            continue
        elsewhere = stats.counts[word] - starts
        in_lower_case = stats.counts[word.lower()]
        if starts >= elsewhere and in_lower_case >= max(_ENOUGH, elsewhere):
            candidates[word.lower()] = in_lower_case
    return DEFAULT_STARTERS | {word for word, _ in candidates.most_common(_MOST_LEARNED_STARTERS)}


def _stops(stats: CorpusStats) -> frozenset[str]:
    """Unusual marks that nearly always end a sentence."""
    return frozenset(
        mark
        for mark, count in stats.sentence_final.items()
        if count >= max(_FEWEST_STOPS, _STOP_SHARE * stats.counts[mark]) and shape(mark) in _STOP_SHAPES
    )


# Rules that the entities of span-annotated text show.


def _abbreviations_in_entities(corpus: Corpus) -> set[str]:
    """The words whose dot is mostly inside an entity, where it cannot end a sentence."""
    tokens = corpus.tokens
    starts, ends = token_positions(corpus)
    dots = np.flatnonzero(tokens.ids == tokens.vocab.ids.get(".", -1))
    touches_previous = (dots > 0) & (starts[dots] == ends[dots - 1])
    dots = dots[touches_previous]
    is_in_entity = are_inside(dots, corpus.spans) & are_inside(dots + 1, corpus.spans)
    stems = tokens.ids[dots - 1]
    totals = Counter(stems.tolist())
    found = set()
    for stem, count in Counter(stems[is_in_entity].tolist()).items():
        word = tokens.vocab.words[stem]
        if count >= max(_FEWEST_EDGES, totals[stem] / 2) and word.isalpha():
            found.add(word)
    return found


def _with_splits(rules: TokenizerRules, annotated: Corpus) -> TokenizerRules:
    """Adds the junctions and affixes at which entities often start or end inside a word."""
    tokenized = retokenize(annotated, Tokenizer(rules))
    edges = _entity_edges_inside_words(tokenized, annotated)
    if not edges:
        return rules
    needed_junctions, needed_affixes = _count_splits(edges)
    all_junctions, all_affixes = _count_splits(_positions_inside_words(tokenized.tokens))
    fewest = max(_FEWEST_EDGES, _SHARE_OF_ENTITIES * len(annotated.spans.starts))

    def chosen(needed: Counter[str], possible: Counter[str], share: float) -> frozenset[str]:
        return frozenset(
            split for split, count in needed.items() if count >= max(fewest, share * possible[split])
        )

    junctions = chosen(needed_junctions, all_junctions, _JUNCTION_SHARE)
    return replace(
        rules,
        # Only this setting tells the sentence rules that dots are split from abbreviations.
        keeps_dots=rules.keeps_dots and BEFORE_DOT not in junctions,
        junctions=junctions,
        affixes=chosen(needed_affixes, all_affixes, _AFFIX_SHARE),
    )


def _entity_edges_inside_words(tokenized: Corpus, annotated: Corpus) -> _WordPositions:
    entities = in_characters(annotated, annotated.spans)
    starts, ends = token_positions(tokenized)
    edges, holders = edges_inside_tokens(starts, ends, np.union1d(entities.starts, entities.ends))
    tokens = tokenized.tokens
    words = map(tokens.vocab.words.__getitem__, tokens.ids[holders].tolist())
    positions = edges - starts[holders]
    return Counter(zip(words, positions.tolist()))


def _positions_inside_words(tokens: Tokens) -> _WordPositions:
    positions: _WordPositions = Counter()
    for word, count in zip(tokens.vocab.words, np.bincount(tokens.ids).tolist()):
        for position in range(1, min(len(word), _MOST_POSITIONS)):
            positions[word, position] = count
    return positions


def _count_splits(positions: _WordPositions) -> tuple[Counter[str], Counter[str]]:
    """For each junction and for each affix, at how many of the positions it would split."""
    junctions: Counter[str] = Counter()
    affixes: Counter[str] = Counter()
    words = {word for word, _ in positions}
    junctions_by_word = {word: junctions_of(word) for word in words}
    for (word, position), count in positions.items():
        junction = junctions_by_word[word].get(position)
        if junction == BETWEEN_LETTERS:  # splitting between any two letters would leave no words
            for affix in affixes_at(word, position):
                affixes[affix] += count
        elif junction is not None and junction != BETWEEN_DIGITS:
            junctions[junction] += count
    return junctions, affixes
