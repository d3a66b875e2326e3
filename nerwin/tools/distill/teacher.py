"""Runs a Hugging Face token-classification model on sentences that are already tokenized."""

import hashlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints, bounds_of
from nerwin.embeddings import vocabulary
from nerwin.embeddings.source import Vectors, gather
from nerwin.errors import DataError, NerwinError, excerpt, install_advice
from nerwin.messages import shows_notes

_LONGEST_WINDOW = 256  # pieces; attention costs more with each one, and this much context is enough
_RESERVED_POSITIONS = 2  # RoBERTa uses two position embeddings for padding
# A word's label is read from its first piece, so a long word can be truncated.
_LONGEST_WORD = 100  # characters
_MOST_PIECES = 16
_CPU_BATCH = 512  # pieces; a CPU is fastest while a batch fits its cache
_GPU_BATCH = 16_384
_PROBE_SIZE = 512  # of the matrices that are multiplied to time a number format
_BFLOAT16_SPEEDUP = 1.3  # the least that is worth its lower precision
_FINGERPRINT_DIGITS = 32
_LONGEST_CAUSE = 300  # characters of an error from transformers


class Window(NamedTuple):
    """As many of a sentence's pieces as the transformer takes at once."""

    sentence: int
    pieces: list[int]
    firsts: Ints  # the first piece of each word whose label is read from this window
    is_last: bool  # of its sentence


def windows_over(sentence: int, words: list[list[int]], width: int) -> Iterator[Window]:
    """`words` has each word's pieces. Windows overlap by half; a word is read where it is most central."""
    pieces = list(chain.from_iterable(words))
    firsts = bounds_of([len(word) for word in words])[:-1]
    if len(pieces) <= width:
        yield Window(sentence, pieces, firsts, is_last=True)
        return
    last_start = len(pieces) - width
    starts = np.append(np.arange(0, last_start, width // 2), last_start)
    overlap_middles = (starts[:-1] + starts[1:] + width) // 2
    firsts_by_window = np.split(firsts, firsts.searchsorted(overlap_middles))
    for start, own_firsts in zip(starts.tolist(), firsts_by_window):
        if len(own_firsts):
            is_last = bool(own_firsts[-1] == firsts[-1])
            yield Window(sentence, pieces[start : start + width], own_firsts - start, is_last)


def batches(windows: Iterable[Window], most_pieces: int) -> Iterator[list[Window]]:
    """Batches of at most `most_pieces` with padding. The windows must come shortest first."""
    batch: list[Window] = []
    for window in windows:
        if batch and (len(batch) + 1) * len(window.pieces) > most_pieces:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch


class Teacher:
    def __init__(self, name: str) -> None:
        self.name = name
        self._tokenizer, self._model = _load(name)
        config = self._model.config
        self.tags = [str(config.id2label[number]) for number in range(config.num_labels)]
        self.fingerprint = self._fingerprint()
        self._opening_ids, self._closing_ids = self._special_ids()
        positions = getattr(config, "max_position_embeddings", _LONGEST_WINDOW + _RESERVED_POSITIONS)
        longest = min(_LONGEST_WINDOW, positions - _RESERVED_POSITIONS, self._tokenizer.model_max_length)
        self._window_width = longest - len(self._opening_ids) - len(self._closing_ids)

    def scores(self, sentences: Sequence[Sequence[str]]) -> Iterator[list[tuple[int, Floats]]]:
        """For each batch, the sentences that it completes: their number, and (tokens, tags) logits."""
        batch_pieces = _CPU_BATCH if self._model_on_device.device.type == "cpu" else _GPU_BATCH
        unfinished: dict[int, list[Floats]] = {}
        for batch in batches(self._windows(sentences), batch_pieces):
            completed = []
            for window, logits in zip(batch, self._run(batch)):
                word_logits = logits[window.firsts + len(self._opening_ids)]
                unfinished.setdefault(window.sentence, []).append(word_logits)
                if window.is_last:
                    parts = unfinished.pop(window.sentence)
                    completed.append((window.sentence, np.concatenate(parts)))
            yield completed

    def vectors(self) -> Vectors:
        """The teacher's input embeddings."""
        with TemporaryDirectory() as folder:
            self._tokenizer.save_pretrained(folder)
            saved = [Path(folder, name) for name in vocabulary.FILES if Path(folder, name).exists()]
            if not saved:
                raise DataError(f"{self.name}: its word vectors cannot be read; name others in `embeddings`")
            pieces = vocabulary.read_vocabulary(saved[0])
        table = self._model.get_input_embeddings().weight.detach().float().cpu().numpy()
        return gather({piece: row for piece, row in pieces.items() if row < len(table)}, table, self.name)

    def _special_ids(self) -> tuple[list[int], list[int]]:
        """The ids that the tokenizer puts before and after a sentence, such as [CLS] and [SEP]."""
        encoded = self._tokenizer(["a"], is_split_into_words=True, return_special_tokens_mask=True)
        ordinary = np.flatnonzero(np.equal(encoded["special_tokens_mask"], 0))
        ids = encoded["input_ids"]
        return ids[: ordinary[0]], ids[ordinary[-1] + 1 :]

    def _windows(self, sentences: Sequence[Sequence[str]]) -> Iterator[Window]:
        """The shortest sentences come first, so that little of a batch is padding."""
        pieces = self._pieces({word for words in sentences for word in words})
        sizes = [sum(len(pieces[word]) for word in words) for words in sentences]
        for number in np.argsort(sizes, kind="stable").tolist():
            words = [pieces[word] for word in sentences[number]]
            yield from windows_over(number, words, self._window_width)

    def _pieces(self, words: set[str]) -> dict[str, list[int]]:
        """The piece ids of each word."""
        # The tokenizer refuses lone surrogates, so they are replaced.
        texts = [[word[:_LONGEST_WORD].encode(errors="replace").decode()] for word in words]
        encoded = self._tokenizer(texts, is_split_into_words=True, add_special_tokens=False)
        # A word that the tokenizer drops, such as a zero-width space, still needs a piece for its label.
        unknown = [_id_or_zero(self._tokenizer.unk_token_id)]
        return {
            word: ids[:_MOST_PIECES] if ids else unknown for word, ids in zip(words, encoded["input_ids"])
        }

    def _run(self, batch: list[Window]) -> Floats:
        """(windows, positions, tags) logits"""
        import torch

        rows = [[*self._opening_ids, *window.pieces, *self._closing_ids] for window in batch]
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, _id_or_zero(self._tokenizer.pad_token_id), np.int64)
        ids[mask] = np.concatenate(rows)
        model = self._model_on_device
        with torch.inference_mode(), _failing_as(f"{self.name}: cannot be run"):
            input_ids = torch.from_numpy(ids).to(model.device)
            attention_mask = torch.from_numpy(mask.astype(np.int64)).to(model.device)
            logits = model(input_ids=input_ids, attention_mask=attention_mask).logits
        if not logits.isfinite().all():
            raise DataError(f"{self.name}: gives scores that are not numbers; its weights may be damaged")
        return logits.float().cpu().numpy()

    @cached_property
    def _model_on_device(self) -> Any:
        """The model on an accelerator if there is one, or else in the CPU's faster number format."""
        import torch

        if torch.accelerator.is_available():
            return self._model.to(torch.accelerator.current_accelerator())

        def seconds(dtype: Any) -> float:
            square = torch.ones(_PROBE_SIZE, _PROBE_SIZE, dtype=dtype)
            return min(repeat(lambda: torch.nn.functional.linear(square, square), number=1, repeat=5))

        # bfloat16 is several times faster on a CPU that supports it, and far slower on one that does not.
        is_native = _BFLOAT16_SPEEDUP * seconds(torch.bfloat16) < seconds(torch.float32)
        return self._model.to(torch.bfloat16) if is_native else self._model

    def _fingerprint(self) -> str:
        """A hash of all that decides the scores, so that a folder that is trained again is a new teacher."""
        vocab = sorted(self._tokenizer.get_vocab().items())
        digest = hashlib.sha256(repr((self.tags, vocab)).encode())
        for weights in self._model.parameters():
            digest.update(weights.detach().contiguous().numpy().data)
        return digest.hexdigest()[:_FINGERPRINT_DIGITS]


def _id_or_zero(token_id: int | None) -> int:
    return 0 if token_id is None else token_id


def _load(name: str) -> tuple[Any, Any]:
    """The tokenizer and the model."""
    try:
        import torch
        from transformers import AutoModelForTokenClassification, AutoTokenizer
    except ImportError:
        raise NerwinError(f"a teacher needs the distill extra; {install_advice('distill')}") from None
    with _quietly(), _failing_as(f"{name}: cannot be loaded as a token-classification model"):
        try:
            model, loading = AutoModelForTokenClassification.from_pretrained(
                name,
                trust_remote_code=False,
                weights_only=True,
                dtype=torch.float32,
                output_loading_info=True,
            )
            # Each word is tokenized alone, as if after a space; and `[SEP]` in a user's text is text.
            tokenizer = AutoTokenizer.from_pretrained(
                name, trust_remote_code=False, add_prefix_space=True, split_special_tokens=True
            )
        except ValueError:
            if _needs_own_code(name):  # transformers would advise an option that nerwin does not have
                raise ValueError("it needs code of its own, and nerwin never runs that") from None
            raise
    if loading["missing_keys"]:
        raise DataError(
            f"{name}: has no trained weights for {excerpt(min(loading['missing_keys']))}; "
            "name a model that was fine-tuned to tag tokens, such as dslim/bert-base-NER"
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers silently makes an empty tokenizer
        raise DataError(f"{name}: has no tokenizer; save that beside the model with save_pretrained")
    return tokenizer, model.eval()


def _needs_own_code(name: str) -> bool:
    """Whether the model's config files point to its own classes (`auto_map`). Only JSON is read."""
    from transformers import PretrainedConfig
    from transformers.models.auto.modeling_auto import MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING_NAMES
    from transformers.models.auto.tokenization_auto import get_tokenizer_config

    config, _ = PretrainedConfig.get_config_dict(name)
    if config.get("model_type") in MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING_NAMES:
        return "auto_map" in get_tokenizer_config(name)
    return "auto_map" in config


@contextmanager
def _quietly() -> Iterator[None]:
    """Hides the warnings of transformers, and its progress bars unless nerwin would show its own."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    wants_bars = shows_notes() and sys.stderr.isatty()
    hides_bars = logging.is_progress_bar_enabled() and not wants_bars
    logging.set_verbosity_error()
    if hides_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if hides_bars:
            logging.enable_progress_bar()


@contextmanager
def _failing_as(problem: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # transformers has no error class of its own
        message = " ".join(str(error).split())
        cause = message[:_LONGEST_CAUSE] if message else type(error).__name__
        raise DataError(f"{problem}: {cause}") from None
