"""Reads a bounded sample of `data.unlabelled`, and prepares it for training."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from nerwin.config import Config
from nerwin.config.schema import DataOptions
from nerwin.data.arrays import Bools, Ints, owners
from nerwin.data.corpus import Corpus
from nerwin.data.duplicates import without_repeats
from nerwin.data.tokens import Tokens, join_tokens
from nerwin.embeddings.counts import learn_vectors
from nerwin.errors import DataError, place
from nerwin.features.featurizer import Featurizer
from nerwin.features.hashing import Keys, combined
from nerwin.features.spelling import Spelling
from nerwin.io.documents import InputOptions
from nerwin.io.documents.blocks import read_blocks
from nerwin.io.documents.parsing import parse_block
from nerwin.io.input_files import find_files
from nerwin.io.reading import Problem
from nerwin.tagging.blas import one_blas_thread
from nerwin.tokenize.documents import split_documents, tokenize_documents
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer
from nerwin.training.progress import Listener
from nerwin.training.task import UnlabelledText

logger = logging.getLogger(__name__)

MOST_TOKENS = 3_000_000  # are read, and give the word vectors
SELF_TRAINING_TOKENS = 200_000
_FEWEST_FROM_A_FILE = 20_000  # tokens; of very many files, some are read rather than a little of each
_BLOCK_BYTES = 150_000  # a file's share is a whole number of blocks, so they are smaller than in tagging
_MOST_SKIPPED = 100_000  # records of one file
_NGRAM = 5
_SHARED_NGRAMS = 0.5  # a sentence with this share of its n-grams in the labelled data is a copy


def prepare_text(
    config: Config,
    rules: TokenizerRules,
    featurizer: Featurizer,
    labelled: Sequence[Corpus],
    listener: Listener,
) -> UnlabelledText | None:
    """`labelled` has every corpus that a score is taken on. None of their sentences is learned from."""
    data = config.data
    tokens, is_sample = _read_sample(_files(data), Tokenizer(rules), listener)
    is_blank = np.array([not word.strip() for word in tokens.vocab.words])
    tokens = tokens.only(~is_blank[tokens.ids])
    is_new = ~_are_labelled(tokens, labelled)
    summary = f"unlabelled text: {len(tokens):,} tokens"
    if is_sample:
        summary += ", a sample from the starts of the files"
    if not is_new.all():
        summary += f"; {np.count_nonzero(~is_new):,} sentences are in the labelled data and are left out"
    listener.note(summary)
    if not is_new.any():
        logger.warning("data.unlabelled: every sentence is in the labelled data; training without it")
        return None
    tokens = without_repeats(tokens.select(np.flatnonzero(is_new)))

    # Pretrained vectors say all that the text could, and a fine-tuned network has no room for new ones.
    if not (featurizer.tables or config.training.start_from):
        with one_blas_thread:
            table = learn_vectors(tokens)
        if table:
            listener.note(f"unlabelled text: learned vectors for {len(table.vectors):,} words")
            featurizer = replace(featurizer, tables=[table])
    return UnlabelledText(_some_context_blocks(tokens, config.training.seed), featurizer)


def _files(data: DataOptions) -> list[tuple[str, InputOptions]]:
    files = []
    for entry in data.unlabelled:
        options = InputOptions(None, entry.text_field, entry.encoding or data.encoding)
        options.check()
        found = list(find_files([entry.file]))
        options.have_fields(found)
        files += [(file, options) for file in found]
    return files


def _read_sample(
    files: Sequence[tuple[str, InputOptions]], tokenizer: Tokenizer, listener: Listener
) -> tuple[Tokens, bool]:
    """An even share of each file, the files in random order; and whether any text was left unread."""
    parts = []
    problems: list[Problem] = []
    size = 0
    is_sample = False
    for number, at in enumerate(np.random.default_rng(0).permutation(len(files)).tolist()):
        if size >= MOST_TOKENS:
            is_sample = True
            break
        stop = size + max((MOST_TOKENS - size) // (len(files) - number), _FEWEST_FROM_A_FILE)
        file, options = files[at]
        with closing(_tokenized(file, options, tokenizer, problems)) as batches:
            for tokens in batches:
                if size >= stop:
                    is_sample = True
                    break
                parts.append(tokens)
                size += len(tokens)
                listener.step("reading", max(size / MOST_TOKENS, number / len(files)))
    if not size:
        cause = _described(problems[0]) if problems else "there is no text to learn from"
        raise DataError(f"data.unlabelled: {cause}")
    if problems:
        logger.warning(f"{len(problems):,} records or files skipped, the first at {_described(problems[0])}")
    return join_tokens(parts), is_sample


def _tokenized(
    file: str, options: InputOptions, tokenizer: Tokenizer, problems: list[Problem]
) -> Generator[Tokens, None, None]:
    earlier_problems = len(problems)
    for block in filter(None, read_blocks([file], options, block_bytes=_BLOCK_BYTES)):
        documents, own_problems = parse_block(block, options.text_field)
        problems += own_problems
        _refuse_garbled(documents.texts, file, options.encoding)
        if len(problems) - earlier_problems > _MOST_SKIPPED:
            return
        for passages in split_documents(documents):
            yield replace(tokenize_documents(passages.documents, tokenizer), starts=None, ends=None)


def _refuse_garbled(texts: Sequence[str], file: str, encoding: str) -> None:
    """The corpus's encoding is this text's default, and one such as Latin-1 reads UTF-8 without an error."""
    text = "".join(texts)
    if text.isascii():
        return
    with suppress(UnicodeError):
        if len(text.encode(encoding).decode("utf-8")) < len(text):
            raise DataError(
                f"{file}: is UTF-8, not {encoding}; give its entry in data.unlabelled `encoding: utf-8`"
            )


def _described(problem: Problem) -> str:
    """The readers' advice names the options of `tag`, which are keys here."""
    message = f"{place(problem.file, problem.line)}: {problem.message}" if problem.line else problem.message
    return f"{message} (an entry of data.unlabelled takes `text_field` and `encoding`)"


def _are_labelled(text: Tokens, labelled: Sequence[Corpus]) -> Bools:
    """Which sentences are in the labelled data, even if their tokens or sentence breaks differ a little."""
    known = np.unique(np.concatenate([_ngram_keys(corpus.tokens)[0] for corpus in labelled]))
    keys, sentences = _ngram_keys(text)
    is_known = known.take(known.searchsorted(keys), mode="clip") == keys
    counts = np.bincount(sentences, minlength=text.sentence_count)
    return np.bincount(sentences, is_known, text.sentence_count) >= _SHARED_NGRAMS * counts


def _ngram_keys(tokens: Tokens) -> tuple[Keys, Ints]:
    """A hash of each n-gram, or of the whole of a shorter sentence, and the sentence that each is in."""
    words = Spelling(tokens.vocab.words).folded.whole()[tokens.ids]
    sentences = owners(tokens.sentence_bounds)
    room = tokens.sentence_bounds[sentences + 1] - np.arange(len(tokens))
    keys = words
    for offset in range(1, _NGRAM):
        keys = np.where(room > offset, combined(keys, np.roll(words, -offset)), keys)
    is_counted = room >= _NGRAM
    is_counted[tokens.sentence_bounds[:-1]] = True
    return keys[is_counted], sentences[is_counted]


def _some_context_blocks(tokens: Tokens, seed: int) -> Tokens:
    """Up to SELF_TRAINING_TOKENS, in blocks within which mentions can vote."""
    bounds = tokens.context_block_bounds()
    order = np.random.default_rng(seed).permutation(len(bounds) - 1)
    sizes = np.diff(tokens.sentence_bounds[bounds])[order]
    chosen = order[: np.cumsum(sizes).searchsorted(SELF_TRAINING_TOKENS) + 1]
    blocks = replace(tokens, document_bounds=bounds)
    return blocks.select(np.flatnonzero(np.isin(owners(bounds), chosen))).with_own_vocab()
