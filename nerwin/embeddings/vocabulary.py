"""Reads the pieces (subwords) of a Hugging Face tokenizer, from tokenizer.json, vocab.txt or vocab.json."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from nerwin.embeddings.source import WORD_START, load_json, parsing, usable_pieces

FILES = ("tokenizer.json", "vocab.txt", "vocab.json")
_METASPACE = "▁"
# Byte-level BPE writes a visible Latin-1 byte as itself, and the others, in order, from U+0100 on.
_INVISIBLE_BYTES = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
_TO_LATIN_1 = dict(enumerate(_INVISIBLE_BYTES, 0x100))
_BYTE_LEVEL_NUL = "Ā"
_BYTE_LEVEL_SPACE = "Ġ"
_INNER_SPACE = re.compile(r".\s", re.DOTALL)
_LEAST_AFFIXED_PERCENT = 1  # of a vocabulary's tokens, for an affix to show its kind

TokenIds = list[tuple[str, int]]  # each token with its id


class Notation(NamedTuple):
    """How a vocabulary writes its tokens, and shows their place in a word."""

    continuing_prefix: str = ""  # as in WordPiece's "##ing"
    starting_prefix: str = ""  # as in SentencePiece's "▁the"
    ending_suffix: str = ""  # as in "the</w>"
    unfinished_suffix: str = ""  # as in fastBPE's "un@@"
    byte_level: bool = False
    whole_words: bool = False

    def pieces(self, token: str) -> list[str]:
        """The pieces that a token stands for. One that starts a word begins with WORD_START."""
        if self.byte_level:
            token_bytes = token.translate(_TO_LATIN_1).encode("latin-1", "ignore")
            token = token_bytes.decode("utf-8", "replace")
        if self.whole_words:
            return [WORD_START + token]
        if self.continuing_prefix:
            if token.startswith(self.continuing_prefix) and token != self.continuing_prefix:
                return [token.removeprefix(self.continuing_prefix)]
            return [WORD_START + token]
        if self.starting_prefix:
            return [token.replace(self.starting_prefix, WORD_START)]
        token = token.removesuffix(self.ending_suffix).removesuffix(self.unfinished_suffix)
        return [WORD_START + token, token]  # nothing says whether it starts a word


def read_vocabulary(path: Path) -> dict[str, int]:
    """The token id of each piece."""
    with parsing(path, "a tokenizer's vocabulary"):
        if path.name == "tokenizer.json":
            tokenizer = load_json(path)
            tokens = _ordinary_tokens(tokenizer)
            notation = _declared_notation(tokenizer, tokens)
        else:
            vocabulary = load_json(path) if path.suffix == ".json" else _lines(path)
            tokens = _with_ids(vocabulary)
            notation = _inferred_notation([token for token, _ in tokens])
        if notation.ending_suffix:  # of two tokens with one spelling, the one that can be a whole word wins
            tokens.sort(key=lambda entry: not entry[0].endswith(notation.ending_suffix))
        if notation.unfinished_suffix:
            tokens.sort(key=lambda entry: entry[0].endswith(notation.unfinished_suffix))
        return usable_pieces(_pieces(tokens, notation))


def _pieces(tokens: TokenIds, notation: Notation) -> Iterator[tuple[str, int]]:
    for token, token_id in tokens:
        for piece in notation.pieces(token):
            if not _INNER_SPACE.search(piece):
                yield piece, token_id


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig").removesuffix("\n").split("\n")


def _with_ids(vocabulary: Any) -> TokenIds:
    """In order of id. `vocabulary` maps tokens to ids, or lists tokens, or lists Unigram's [token, score]."""
    if isinstance(vocabulary, list):
        tokens = [entry if isinstance(entry, str) else entry[0] for entry in vocabulary]
        return [(token, token_id) for token_id, token in enumerate(tokens)]
    pairs = [(token, int(token_id)) for token, token_id in vocabulary.items()]
    return sorted(pairs, key=itemgetter(1))


def _ordinary_tokens(tokenizer: dict[str, Any]) -> TokenIds:
    tokens = _with_ids(tokenizer["model"]["vocab"])
    added = tokenizer.get("added_tokens") or []
    special_ids = {token["id"] for token in added if token.get("special")}
    return [(token, token_id) for token, token_id in tokens if token_id not in special_ids]


def _declared_notation(tokenizer: dict[str, Any], tokens: TokenIds) -> Notation:
    model = tokenizer["model"]
    # The ByteLevel step can be nested at any depth in a sequence of steps.
    byte_level = '"ByteLevel"' in json.dumps([tokenizer.get("pre_tokenizer"), tokenizer.get("decoder")])
    ending_suffix = model.get("end_of_word_suffix") or ""
    if ending_suffix:
        starting_prefix = ""
    elif byte_level:
        starting_prefix = " "
    elif any(token.startswith(_METASPACE) for token, _ in tokens):
        starting_prefix = _METASPACE
    else:
        starting_prefix = ""
    continuing_prefix = model.get("continuing_subword_prefix") or ""
    whole_words = model.get("type") == "WordLevel"
    return Notation(continuing_prefix, starting_prefix, ending_suffix, "", byte_level, whole_words)


def _inferred_notation(tokens: list[str]) -> Notation:
    """A bare vocabulary does not name its kind, but one affix is far more frequent in it than the others."""

    def count_prefix(prefix: str) -> int:
        return sum(token.startswith(prefix) for token in tokens)

    has_nul_token = f"{_BYTE_LEVEL_NUL}</w>" in tokens  # only a byte-level vocabulary does
    word_ends = sum(token.endswith("</w>") for token in tokens)
    counts = {
        Notation(continuing_prefix="##"): count_prefix("##"),
        Notation(starting_prefix=" ", byte_level=True): count_prefix(_BYTE_LEVEL_SPACE),
        Notation(starting_prefix=_METASPACE): count_prefix(_METASPACE),
        Notation(ending_suffix="</w>", byte_level=has_nul_token): word_ends,
        Notation(unfinished_suffix="@@"): sum(token.endswith("@@") for token in tokens),
    }
    notation = max(counts, key=counts.__getitem__)
    if 100 * counts[notation] < _LEAST_AFFIXED_PERCENT * len(tokens):
        raise ValueError("its kind is unknown; save the tokenizer as tokenizer.json")
    return notation
