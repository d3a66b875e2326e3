"""NLTK's Punkt as the finder of sentence ends, with parameters that a model keeps as JSON."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate, islice
from typing import Any

from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer, PunktTrainer

from nerwin.data.tokens import Tokens
from nerwin.tokenize.characters import fold
from nerwin.tokenize.kinds import BREAK, NOTHING

_MOST_SENTENCES = 50_000
_LONGEST_WORD = 50  # Punkt is shown no more of a word than this


def train_punkt(tokens: Tokens, abbreviations: Iterable[str]) -> dict[str, Any]:
    sentences = (
        " ".join(fold(word[-_LONGEST_WORD:]) for word in words)
        for words in islice(tokens.sentences(), _MOST_SENTENCES)
    )
    trainer = PunktTrainer()
    # Punkt learns from full stops that touch their words. One without a stop is set apart as a paragraph.
    text = "".join(line.replace(" .", ".") + (" " if line.endswith(".") else "\n\n") for line in sentences)
    if text.strip():
        trainer.train(text)
    found = trainer.get_params()
    return {
        "abbreviations": sorted(found.abbrev_types | {word for word in abbreviations if word.islower()}),
        "collocations": sorted(map(list, found.collocations)),
        "starters": sorted(found.sent_starters),
        "contexts": {word: seen for word, seen in sorted(found.ortho_context.items()) if seen},
    }


class Punkt:
    def __init__(self, saved: dict[str, Any]) -> None:
        parameters = PunktParameters()
        parameters.abbrev_types = set(saved["abbreviations"])
        parameters.collocations = set(map(tuple, saved["collocations"]))
        parameters.sent_starters = set(saved["starters"])
        parameters.ortho_context.update(saved["contexts"])
        self._splitter = PunktSentenceTokenizer(parameters)

    def sentence_ends(self, outline: bytearray, words: list[str]) -> list[int]:
        """As `sentences.sentence_ends`. Punkt reads each stretch between breaks, written out plainly."""
        ends: list[int] = []
        for gaps in outline[1::2].decode().split(BREAK)[:-1]:
            first = ends[-1] if ends else 0
            pieces = [
                fold(word)[-_LONGEST_WORD:] + ("" if gap == NOTHING else " ")
                for word, gap in zip(words[first : first + len(gaps) + 1], gaps + " ")
            ]
            offsets = list(accumulate(map(len, pieces)))
            spans = self._splitter.span_tokenize("".join(pieces))
            ends += sorted(
                {first + bisect_left(offsets, end) + 1 for _, end in spans} | {first + len(pieces)}
            )
        return ends
