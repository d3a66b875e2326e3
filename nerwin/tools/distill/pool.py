"""Reads and tokenizes the unlabelled text from which the teacher's sentences are chosen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Bools
from nerwin.data.duplicates import first_occurrences
from nerwin.data.tokens import Tokens, join_tokens
from nerwin.errors import DataError, place
from nerwin.features.spelling import Spelling
from nerwin.io.documents import InputOptions
from nerwin.io.documents.blocks import read_blocks
from nerwin.io.documents.parsing import parse_block
from nerwin.io.input_files import find_files
from nerwin.tokenize.documents import split_documents, tokenize_documents
from nerwin.tokenize.tokenizer import Tokenizer

MOST_TOKENS = 50_000_000


class Pool(NamedTuple):
    """Distinct sentences."""

    tokens: Tokens
    follows_space: Bools  # (tokens,)
    repeats: int  # the number of sentences that were dropped

    def words(self, sentence: int) -> list[str]:
        return self.tokens.words(*self.tokens.sentence_bounds[sentence : sentence + 2])

    def text(self, sentence: int) -> str:
        """The sentence as it was written, with one space for any white space."""
        start, end = self.tokens.sentence_bounds[sentence : sentence + 2]
        spaced = zip(self.words(sentence), self.follows_space[start:end].tolist())
        return "".join(f" {word}" if follows_space else word for word, follows_space in spaced).strip()


def read_pool(paths: Sequence[str], options: InputOptions, tokenizer: Tokenizer) -> Pool:
    """A bad record is an error, because stopping now costs far less than after hours of labelling."""
    parts = []
    spaces = []
    size = 0
    for block in filter(None, read_blocks(find_files(paths), options, skip_unreadable=False)):
        documents, problems = parse_block(block, options.text_field)
        if problems:
            problem = problems[0]
            raise DataError(f"{place(problem.file, problem.line)}: {problem.message}")
        for passages in split_documents(documents):
            tokens = tokenize_documents(passages.documents, tokenizer)
            parts.append(replace(tokens, starts=None, ends=None))
            spaces.append(_follows_space(tokens))
            size += len(tokens)
            if size > MOST_TOKENS:
                file = documents.origins.files[passages.owners[-1]]
                raise DataError(f"{file}: brings the text past {MOST_TOKENS:,} tokens; give less")
    if not size:
        raise DataError(f"{', '.join(paths)}: there is no text to learn from")
    tokens = join_tokens(parts)
    is_first = first_occurrences(tokens)
    follows_space = np.concatenate(spaces)[is_first.repeat(np.diff(tokens.sentence_bounds))]
    return Pool(tokens.select(np.flatnonzero(is_first)), follows_space, int((~is_first).sum()))


def _follows_space(tokens: Tokens) -> Bools:
    """Tokens that came without their text have spaces between them, unless they are letters of Chinese."""
    if tokens.starts is not None and tokens.ends is not None:
        return tokens.starts != np.roll(tokens.ends, 1)
    own = tokens.with_own_vocab()
    is_lone_letter = (Spelling(own.vocab.words).lone_letters() > 0)[own.ids]
    return ~(is_lone_letter | np.roll(is_lone_letter, 1))
