"""The pieces of a Hugging Face tokenizer, from tokenizer.json, vocab.txt or vocab.json."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from nerwin.embeddings.source import WORD_START, load_json, understanding, usable_pieces

FILES = ("tokenizer.json", "vocab.txt", "vocab.json")
_METASPACE = "▁"
# Byte-level BPE writes a visible Latin-1 byte as itself, and the others, in order, from U+0100 on.
_HIDDEN_BYTES = [*range(33), *range(127, 161), 173]
_TO_LATIN_1 = dict(enumerate(_HIDDEN_BYTES, 256))
_INNER_SPACE = re.compile(r".\s", re.DOTALL).search


class Marks(NamedTuple):
    """How a vocabulary shows a piece's place in its word."""

    continues: str = ""  # a prefix, as in WordPiece's "##ing"
    starts: str = ""  # a prefix, as in SentencePiece's "▁the"
    ends: str = ""  # a suffix, as in "the</w>"
    byte_level: bool = False
    whole_words: bool = False

    def pieces(self, token: str) -> list[str]:
        if self.byte_level:
            token = token.translate(_TO_LATIN_1).encode("latin-1", "ignore").decode("utf-8", "replace")
        if self.whole_words:
            return [WORD_START + token]
        if self.continues:
            continues = token.startswith(self.continues) and token != self.continues
            return [token.removeprefix(self.continues) if continues else WORD_START + token]
        if self.starts:
            return [token.replace(self.starts, WORD_START)]
        token = token.removesuffix(self.ends)
        return [WORD_START + token, token]  # nothing says whether it starts a word


def read_vocabulary(path: Path) -> dict[str, int]:
    """Each piece's token number."""
    with understanding(path, "a tokenizer's vocabulary"):
        if path.name == "tokenizer.json":
            tokens, marks = _described(load_json(path))
        else:
            tokens = _numbered(load_json(path) if path.suffix == ".json" else _listed(path))
            marks = _evident_marks([token for token, _ in tokens])
        if marks.ends:  # of two tokens with one spelling, the one that can be a whole word wins
            tokens.sort(key=lambda entry: not entry[0].endswith(marks.ends))
        return usable_pieces(_pieces(tokens, marks))


def _pieces(tokens: list[tuple[str, int]], marks: Marks) -> Iterator[tuple[str, int]]:
    for token, number in tokens:
        for piece in marks.pieces(token):
            if not _INNER_SPACE(piece):
                yield piece, number


def _listed(path: Path) -> list[str]:
    return path.read_text("utf-8-sig").removesuffix("\n").split("\n")


def _numbered(vocabulary: Any) -> list[tuple[str, int]]:
    if isinstance(vocabulary, list):  # of tokens, or Unigram's [token, score]
        return [(entry if isinstance(entry, str) else entry[0], at) for at, entry in enumerate(vocabulary)]
    return sorted(((token, int(number)) for token, number in vocabulary.items()), key=itemgetter(1))


def _described(tokenizer: dict[str, Any]) -> tuple[list[tuple[str, int]], Marks]:
    model = tokenizer["model"]
    special = {token["id"] for token in tokenizer.get("added_tokens") or [] if token.get("special")}
    tokens = [entry for entry in _numbered(model["vocab"]) if entry[1] not in special]
    byte_level = '"ByteLevel"' in json.dumps([tokenizer.get("pre_tokenizer"), tokenizer.get("decoder")])
    ends = model.get("end_of_word_suffix") or ""
    metaspace = _METASPACE if any(token.startswith(_METASPACE) for token, _ in tokens) else ""
    starts = "" if ends else " " if byte_level else metaspace
    continues = model.get("continuing_subword_prefix") or ""
    return tokens, Marks(continues, starts, ends, byte_level, model.get("type") == "WordLevel")


def _evident_marks(tokens: list[str]) -> Marks:
    """A bare vocabulary does not name its kind, but one mark is far commoner in it than the others."""
    counts = {
        Marks(continues="##"): sum(token.startswith("##") for token in tokens),
        Marks(starts=" ", byte_level=True): sum(token.startswith("Ġ") for token in tokens),
        Marks(starts=_METASPACE): sum(token.startswith(_METASPACE) for token in tokens),
        # Only a byte-level vocabulary has a token for the zero byte.
        Marks(ends="</w>", byte_level="Ā</w>" in tokens): sum(token.endswith("</w>") for token in tokens),
    }
    marks = max(counts, key=counts.__getitem__)
    if 100 * counts[marks] < len(tokens):
        raise ValueError("its kind is unknown; save the tokenizer as tokenizer.json")
    return marks
