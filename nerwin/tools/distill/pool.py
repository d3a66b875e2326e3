"""Reads and tokenizes the unlabelled text from which the teacher's sentences are chosen."""

from collections.abc import Sequence
from dataclasses import replace

from nerwin.data.tokens import Tokens, join_tokens
from nerwin.errors import DataError, place
from nerwin.io.documents import InputOptions
from nerwin.io.documents.blocks import read_blocks
from nerwin.io.documents.parsing import parse_block
from nerwin.io.input_files import find_files
from nerwin.tokenize.documents import split_documents, tokenize_documents
from nerwin.tokenize.tokenizer import Tokenizer

MOST_TOKENS = 50_000_000


def read_text(paths: Sequence[str], options: InputOptions, tokenizer: Tokenizer) -> Tokens:
    """A bad record is an error, because stopping now costs far less than after hours of labelling."""
    parts = []
    size = 0
    for block in filter(None, read_blocks(find_files(paths), options, skip_unreadable=False)):
        documents, problems = parse_block(block, options.text_field)
        if problems:
            problem = problems[0]
            raise DataError(f"{place(problem.file, problem.line)}: {problem.message}")
        for passages in split_documents(documents):
            tokens = tokenize_documents(passages.documents, tokenizer)
            parts.append(replace(tokens, starts=None, ends=None))
            size += len(tokens)
            if size > MOST_TOKENS:
                file = documents.origins.files[passages.owners[-1]]
                raise DataError(f"{file}: brings the text past {MOST_TOKENS:,} tokens; give less")
    if not size:
        raise DataError(f"{', '.join(paths)}: there is no text to learn from")
    return join_tokens(parts)
