"""Finds sentence ends with NLTK's Punkt, whose parameters a model stores as JSON."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate, islice
from typing import Any

from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer, PunktTrainer

from nerwin.data.tokens import Tokens
from nerwin.tokenize.characters import fold
from nerwin.tokenize.outline import BREAK, BYTES_PER_TOKEN, NO_GAP, SPACE

_MOST_SENTENCES = 50_000  # to train on
_LONGEST_WORD = 50  # Punkt sees only this many characters at the end of a word


def train_punkt(tokens: Tokens, abbreviations: Iterable[str]) -> dict[str, Any]:
    """Punkt's parameters for the corpus, as JSON. It also gets the abbreviations that are known already."""
    text = "".join(map(_as_training_text, islice(tokens.sentences(), _MOST_SENTENCES)))
    trainer = PunktTrainer()
    if text.strip():
        trainer.train(text)
    found = trainer.get_params()
    return {
        "abbreviations": sorted(found.abbrev_types | {word for word in abbreviations if word.islower()}),
        "collocations": sorted(map(list, found.collocations)),
        "starters": sorted(found.sent_starters),
        "contexts": {word: seen for word, seen in sorted(found.ortho_context.items()) if seen},
    }


def _as_training_text(words: list[str]) -> str:
    """Punkt learns from full stops that touch their words. A sentence without one ends a paragraph."""
    sentence = " ".join(fold(word[-_LONGEST_WORD:]) for word in words)
    separator = " " if sentence.endswith(".") else "\n\n"
    return sentence.replace(" .", ".") + separator


class Punkt:
    def __init__(self, saved: dict[str, Any]) -> None:
        parameters = PunktParameters()
        parameters.abbrev_types = set(saved["abbreviations"])
        parameters.collocations = set(map(tuple, saved["collocations"]))
        parameters.sent_starters = set(saved["starters"])
        parameters.ortho_context.update(saved["contexts"])
        self._splitter = PunktSentenceTokenizer(parameters)

    def sentence_ends(self, outline: bytearray, words: list[str]) -> list[int]:
        """Where each sentence ends, in tokens. Punkt reads each stretch between two breaks on its own."""
        all_gaps = outline[1::BYTES_PER_TOKEN].decode()
        ends: list[int] = []
        start = 0
        for inner_gaps in all_gaps.split(BREAK)[:-1]:
            gaps = inner_gaps + SPACE
            end = start + len(gaps)
            ends += [start + own_end for own_end in self._ends_in_stretch(words[start:end], gaps)]
            start = end
        return ends

    def _ends_in_stretch(self, words: list[str], gaps: str) -> list[int]:
        written = [
            fold(word)[-_LONGEST_WORD:] + ("" if gap == NO_GAP else " ") for word, gap in zip(words, gaps)
        ]
        token_ends = list(accumulate(map(len, written)))
        sentences = self._splitter.span_tokenize("".join(written))
        ends = {bisect_left(token_ends, end) + 1 for _, end in sentences}
        return sorted(ends | {len(words)})
