"""Loads a Hugging Face encoder with a tagging head, and runs it on sentences that are already tokenized."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from timeit import repeat
from typing import Any, NamedTuple

import numpy as np

from nerwin.data.arrays import Ints, bounds_of
from nerwin.embeddings import vocabulary
from nerwin.embeddings.source import Source, Vectors, gather
from nerwin.errors import DataError, NerwinError, excerpt, install_advice
from nerwin.messages import shows_notes

_LONGEST_WINDOW = 256  # pieces; attention costs more with each one, and this much context is enough
_RESERVED_POSITIONS = 2  # RoBERTa uses two position embeddings for padding
# A word's label is read from its first piece, so a long word can be truncated.
_LONGEST_WORD = 100  # characters
_MOST_PIECES = 16
_SPECIAL_TOKENS = 2  # around a sentence, in most models
_TIMED_BATCHES = 4
_SENTENCEPIECE_FILES = ("spm.model", "spiece.model", "sentencepiece.bpe.model", "tokenizer.model")
_WORD_BEFORE = "a"
_PROBE_WORDS = ("Zürich", "the", "unaffordable", "1,5", ",", "[SEP]", "東")  # show how a tokenizer splits
_PROBE_SIZE = 512  # of the matrices that are multiplied to time a number format
_BFLOAT16_SPEEDUP = 1.3  # the least that is worth its lower precision
_FINGERPRINT_DIGITS = 32
_LONGEST_CAUSE = 300  # characters of an error from transformers


class Window(NamedTuple):
    """As many of a sentence's pieces as the transformer takes at once."""

    sentence: int
    pieces: list[int]
    first_word: int  # the first word of the sentence whose label is read from this window
    firsts: Ints  # the first piece of that word, and of each later one that is read here
    is_last: bool  # of its sentence


def windows_over(sentence: int, words: list[list[int]], width: int) -> Iterator[Window]:
    """`words` has each word's pieces. Windows overlap by half; a word is read where it is most central."""
    pieces = list(chain.from_iterable(words))
    firsts = bounds_of([len(word) for word in words])[:-1]
    if len(pieces) <= width:
        yield Window(sentence, pieces, 0, firsts, is_last=True)
        return
    last_start = len(pieces) - width
    starts = np.append(np.arange(0, last_start, width // 2), last_start)
    overlap_middles = (starts[:-1] + starts[1:] + width) // 2
    word_bounds = [0, *firsts.searchsorted(overlap_middles).tolist(), len(words)]
    for start, first_word, end_word in zip(starts.tolist(), word_bounds, word_bounds[1:]):
        if end_word > first_word:
            own_firsts = firsts[first_word:end_word] - start
            yield Window(
                sentence, pieces[start : start + width], first_word, own_firsts, end_word == len(words)
            )


def batches(windows: Iterable[Window], most_pieces: int) -> Iterator[list[Window]]:
    """Batches of neighbouring windows, each of at most `most_pieces` with its padding and special tokens."""
    batch: list[Window] = []
    longest = 0
    for window in windows:
        length = len(window.pieces) + _SPECIAL_TOKENS
        if batch and (len(batch) + 1) * max(longest, length) > most_pieces:
            yield batch
            batch = []
            longest = 0
        batch.append(window)
        longest = max(longest, length)
    if batch:
        yield batch


class Transformer:
    """With `tags`, the model gets a new, untrained head for them."""

    def __init__(self, name: str, tags: Sequence[str] = ()) -> None:
        self.name = name
        self.is_from_hub = not Path(name).is_dir()
        self._tokenizer, self.model, self.has_trained_head = _load(name, tags)
        config = self.model.config
        self.tags = [str(config.id2label[number]) for number in range(config.num_labels)]
        self._opening_ids, self._closing_ids = self._special_ids()
        limits = [_LONGEST_WINDOW, self._tokenizer.model_max_length]
        positions = getattr(config, "max_position_embeddings", 0)
        if positions > 0:  # XLNet has no limit, and writes that as -1
            limits.append(positions - _RESERVED_POSITIONS)
        self._window_width = min(limits) - len(self._opening_ids) - len(self._closing_ids)

    def windows(self, sentences: Sequence[Sequence[str]]) -> Iterator[Window]:
        """The shortest sentences come first, so that little of a batch is padding."""
        pieces = self.pieces({word for words in sentences for word in words})
        sizes = [sum(len(pieces[word]) for word in words) for words in sentences]
        for number in np.argsort(sizes, kind="stable").tolist():
            words = [pieces[word] for word in sentences[number]]
            yield from windows_over(number, words, self._window_width)

    def pieces(self, words: Iterable[str]) -> dict[str, list[int]]:
        """The piece ids of each word, as it is split after a space.

        Each is tokenized after another word, since tokenizers differ in what they do at the start of a text.
        """
        words = list(words)
        # The tokenizer refuses lone surrogates, so they are replaced.
        texts = [f"{_WORD_BEFORE} {word[:_LONGEST_WORD]}".encode(errors="replace").decode() for word in words]
        before, *encoded = self._tokenizer([_WORD_BEFORE, *texts], add_special_tokens=False)["input_ids"]
        # A word that the tokenizer drops, such as a zero-width space, still needs a piece for its label.
        unknown = [_id_or_zero(self._tokenizer.unk_token_id)]
        return {word: ids[len(before) :][:_MOST_PIECES] or unknown for word, ids in zip(words, encoded)}

    def word_logits(self, batch: Sequence[Window]) -> Any:
        """A tensor of (words, tags), for the words that are read from each window in turn."""
        import torch

        rows = [[*self._opening_ids, *window.pieces, *self._closing_ids] for window in batch]
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, _id_or_zero(self._tokenizer.pad_token_id), np.int64)
        ids[mask] = np.concatenate(rows)
        row_starts = np.arange(len(batch)) * mask.shape[1] + len(self._opening_ids)
        cells = np.concatenate([start + window.firsts for start, window in zip(row_starts, batch)])
        device = self.model.device
        with failing_as(f"{self.name}: cannot be run"):
            input_ids = torch.from_numpy(ids).to(device)
            attention_mask = torch.from_numpy(mask.astype(np.int64)).to(device)
            logits = self.model(input_ids=input_ids, attention_mask=attention_mask).logits
        if not logits.isfinite().all():
            raise DataError(f"{self.name}: gives scores that are not numbers; its weights may be damaged")
        return logits.flatten(0, 1)[torch.from_numpy(cells).to(device)].float()

    def to_best_device(self) -> None:
        self.model.to(*best_device())

    def seconds_per_batch(
        self, work: Callable[[list[Window]], object], all_batches: list[list[Window]]
    ) -> float:
        """The mean time of `work` on a few batches from all over the list."""
        self.to_best_device()
        sample = all_batches[:: -(-len(all_batches) // _TIMED_BATCHES)]
        work(sample[0])  # the first call is slow
        start = monotonic()
        for batch in sample:
            work(batch)
        return (monotonic() - start) / len(sample)

    def vectors(self) -> Source:
        """The input embeddings."""
        return Source(self.fingerprint(), self._read_vectors)

    def _read_vectors(self) -> Vectors:
        with TemporaryDirectory() as folder:
            self._tokenizer.save_pretrained(folder)
            saved = Path(folder, "tokenizer.json")
            if not saved.exists():  # the files of other tokenizers do not all give the ids
                saved = Path(folder, "ids.json")
                saved.write_text(json.dumps(self._tokenizer.get_vocab()))
            pieces = vocabulary.read_vocabulary(saved)
        table = self.model.get_input_embeddings().weight.detach().float().cpu().numpy()
        return gather({piece: row for piece, row in pieces.items() if row < len(table)}, table, self.name)

    def fingerprint(self) -> str:
        """A hash of all that decides the scores, so that a folder that is trained again is a new teacher."""
        import torch

        vocab = sorted(self._tokenizer.get_vocab().items())
        splitting = (self.pieces(_PROBE_WORDS), self._opening_ids, self._closing_ids, self._window_width)
        digest = hashlib.sha256(repr((self.tags, vocab, splitting)).encode())
        for weights in self.model.parameters():
            # In bfloat16, so that the hash is the same before and after the model is converted to that.
            digest.update(weights.detach().cpu().bfloat16().contiguous().view(torch.int16).numpy().data)
        return digest.hexdigest()[:_FINGERPRINT_DIGITS]

    def _special_ids(self) -> tuple[list[int], list[int]]:
        """The ids that the tokenizer puts before and after a sentence, such as [CLS] and [SEP]."""
        encoded = self._tokenizer(_WORD_BEFORE, return_special_tokens_mask=True)
        ordinary = np.flatnonzero(np.equal(encoded["special_tokens_mask"], 0))
        ids = encoded["input_ids"]
        return ids[: ordinary[0]], ids[ordinary[-1] + 1 :]


@cache
def best_device() -> tuple[Any, Any]:
    """An accelerator if there is one, or else the CPU; and the number format that is faster there."""
    import torch

    device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if device:
        has_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return device, torch.bfloat16 if has_bfloat16 else torch.float32

    def seconds(dtype: Any) -> float:
        square = torch.ones(_PROBE_SIZE, _PROBE_SIZE, dtype=dtype)
        return min(repeat(lambda: torch.nn.functional.linear(square, square), number=1, repeat=5))

    # bfloat16 is several times faster on a CPU that supports it, and far slower on one that does not.
    is_native = _BFLOAT16_SPEEDUP * seconds(torch.bfloat16) < seconds(torch.float32)
    return torch.device("cpu"), torch.bfloat16 if is_native else torch.float32


def _id_or_zero(token_id: int | None) -> int:
    return 0 if token_id is None else token_id


def _load(name: str, tags: Sequence[str]) -> tuple[Any, Any, bool]:
    """The tokenizer, the model, and whether it was trained to tag tokens."""
    try:
        import torch
        from transformers import AutoModelForTokenClassification, AutoTokenizer
    except ImportError:
        raise NerwinError(f"a teacher needs the distill extra; {install_advice('distill')}") from None
    new_head = {"id2label": dict(enumerate(tags)), "num_labels": len(tags), "ignore_mismatched_sizes": True}
    with _quietly(), failing_as(f"{name}: cannot be loaded as a teacher"), torch.random.fork_rng([]):
        torch.manual_seed(0)  # for a new head
        try:
            model, loading = AutoModelForTokenClassification.from_pretrained(
                name,
                trust_remote_code=False,
                weights_only=True,
                dtype=torch.float32,
                output_loading_info=True,
                **(new_head if tags else {}),
            )
            # `[SEP]` in a user's text is text.
            tokenizer = AutoTokenizer.from_pretrained(
                name, trust_remote_code=False, split_special_tokens=True
            )
        except (ValueError, ImportError):
            if not (find_spec("sentencepiece") and find_spec("google") and find_spec("google.protobuf")):
                _refuse_sentencepiece(name)
            if _needs_own_code(name):  # transformers would advise an option that nerwin does not have
                raise ValueError("it needs code of its own, and nerwin never runs that") from None
            raise
    missing = loading["missing_keys"]
    missing_from_encoder = [key for key in missing if key.startswith(f"{model.base_model_prefix}.")]
    if missing_from_encoder:
        raise DataError(f"{name}: has no trained weights for {excerpt(min(missing_from_encoder))}")
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers silently makes an empty tokenizer
        raise DataError(f"{name}: has no tokenizer; save that beside the model with save_pretrained")
    # A sentence classifier's head has the same name and shape as a tagger's.
    classes = model.config.architectures or []
    has_other_head = any(own.endswith("ForSequenceClassification") for own in classes)
    return tokenizer, model.eval(), not (missing or has_other_head or tags)


def _refuse_sentencepiece(name: str) -> None:
    """Without the libraries that read such a tokenizer, transformers would advise installing tiktoken."""
    from transformers.utils import has_file

    if any(has_file(name, file) for file in _SENTENCEPIECE_FILES):
        raise ValueError(f"its tokenizer needs sentencepiece and protobuf; {install_advice('distill')}")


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
def failing_as(problem: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # transformers has no error class of its own
        message = " ".join(str(error).split())
        cause = message[:_LONGEST_CAUSE] if message else type(error).__name__
        raise DataError(f"{problem}: {cause}") from None
