"""A Hugging Face token-classification model, run on sentences that are already cut into tokens."""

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

# MERGED: Lays the word pieces of sentences out in windows and batches that a transformer can take.


class Window(NamedTuple):
    sentence: int
    pieces: list[int]
    firsts: Ints  # where the words start whose labels are read from this window
    is_last: bool  # of its sentence


def windows_over(sentence: int, words: list[list[int]], room: int) -> Iterator[Window]:
    """Windows overlap by half, and a word is read from the one in which it is most central."""
    pieces, firsts = list(chain.from_iterable(words)), bounds_of(list(map(len, words)))[:-1]
    if len(pieces) <= room:
        yield Window(sentence, pieces, firsts, True)
        return
    starts = np.append(np.arange(0, len(pieces) - room, room // 2), len(pieces) - room)
    halfway = (starts[:-1] + starts[1:] + room) // 2
    for start, own in zip(starts.tolist(), np.split(firsts, firsts.searchsorted(halfway))):
        if len(own):
            yield Window(sentence, pieces[start : start + room], own - start, bool(own[-1] == firsts[-1]))


def batches(windows: Iterable[Window], most_pieces: int) -> Iterator[list[Window]]:
    """The windows come shortest first."""
    batch: list[Window] = []
    for window in windows:
        if batch and (len(batch) + 1) * len(window.pieces) > most_pieces:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch


_LONGEST_WINDOW = 256  # pieces; attention costs more with each, and so wide a context is enough
_LONGEST_WORD, _MOST_PIECES = 100, 16  # characters and pieces; the label is read from the first piece
_CPU_BATCH, _GPU_BATCH = 512, 16_384  # pieces; a CPU is quickest while a batch fits its cache


class Teacher:
    def __init__(self, name: str) -> None:
        self.name = name
        self._tokenizer, self._model = _load(name)
        config = self._model.config
        self.tags = [str(config.id2label[number]) for number in range(config.num_labels)]
        self.fingerprint = self._fingerprint()
        marked = self._tokenizer(["a"], is_split_into_words=True, return_special_tokens_mask=True)
        plain = np.flatnonzero(np.equal(marked["special_tokens_mask"], 0))
        self._before, self._after = marked["input_ids"][: plain[0]], marked["input_ids"][plain[-1] + 1 :]
        # RoBERTa spends two positions on padding.
        positions = getattr(config, "max_position_embeddings", _LONGEST_WINDOW + 2) - 2
        self._room = min(_LONGEST_WINDOW, positions, self._tokenizer.model_max_length)
        self._room -= len(self._before) + len(self._after)

    def scores(self, sentences: Sequence[Sequence[str]]) -> Iterator[list[tuple[int, Floats]]]:
        """For each batch, the sentences that it completes: their number, and (tokens, tags) logits."""
        pieces = self._pieces({word for words in sentences for word in words})
        found: dict[int, list[Floats]] = {}
        sizes = [sum(len(pieces[word]) for word in words) for words in sentences]
        windows = (
            window
            for at in np.argsort(sizes, kind="stable").tolist()  # so that little of a batch is padding
            for window in windows_over(at, [pieces[word] for word in sentences[at]], self._room)
        )
        for batch in batches(windows, _CPU_BATCH if self._running.device.type == "cpu" else _GPU_BATCH):
            for window, logits in zip(batch, self._run(batch)):
                found.setdefault(window.sentence, []).append(logits[window.firsts + len(self._before)])
            yield [(w.sentence, np.concatenate(found.pop(w.sentence))) for w in batch if w.is_last]

    def vectors(self) -> Vectors:
        """Its input embeddings."""
        with TemporaryDirectory() as folder:
            self._tokenizer.save_pretrained(folder)
            if not (saved := [path for name in vocabulary.FILES if (path := Path(folder, name)).exists()]):
                raise DataError(f"{self.name}: its word vectors cannot be read; name others in `embeddings`")
            pieces = vocabulary.read_vocabulary(saved[0])
        table = self._model.get_input_embeddings().weight.detach().float().cpu().numpy()
        return gather({piece: row for piece, row in pieces.items() if row < len(table)}, table, self.name)

    def _pieces(self, words: set[str]) -> dict[str, list[int]]:
        """A word that the tokenizer drops, such as a zero-width space, still needs a place for its label."""
        texts = [[word[:_LONGEST_WORD].encode(errors="replace").decode()] for word in words]
        cut = self._tokenizer(texts, is_split_into_words=True, add_special_tokens=False)["input_ids"]
        return {
            word: ids[:_MOST_PIECES] or [self._tokenizer.unk_token_id or 0] for word, ids in zip(words, cut)
        }

    def _run(self, batch: list[Window]) -> Floats:
        import torch

        rows = [[*self._before, *window.pieces, *self._after] for window in batch]
        mask = np.arange(max(map(len, rows))) < np.array(list(map(len, rows)))[:, None]
        ids = np.full(mask.shape, self._tokenizer.pad_token_id or 0, np.int64)
        ids[mask] = np.concatenate(rows)
        inputs = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
        model = self._running
        with torch.inference_mode(), _failing_as(f"{self.name}: cannot be run"):
            logits = model(
                **{name: torch.from_numpy(a).to(model.device) for name, a in inputs.items()}
            ).logits
        if not logits.isfinite().all():
            raise DataError(f"{self.name}: gives scores that are not numbers; its weights may be damaged")
        return logits.float().cpu().numpy()

    @cached_property
    def _running(self) -> Any:
        import torch

        if torch.accelerator.is_available():
            return self._model.to(torch.accelerator.current_accelerator())

        def seconds(dtype: Any) -> float:
            square = torch.ones(512, 512, dtype=dtype)
            return min(repeat(lambda: torch.nn.functional.linear(square, square), number=1, repeat=5))

        # bfloat16 is several times quicker on a CPU that has it, and far slower on one that does not.
        is_native = 1.3 * seconds(torch.bfloat16) < seconds(torch.float32)
        return self._model.to(torch.bfloat16) if is_native else self._model

    def _fingerprint(self) -> str:
        """Of all that decides the scores, so that a folder that is trained again is a new teacher."""
        digest = hashlib.sha256(repr((self.tags, sorted(self._tokenizer.get_vocab().items()))).encode())
        for weights in self._model.parameters():
            digest.update(weights.detach().contiguous().numpy().data)
        return digest.hexdigest()[:32]


def _load(name: str) -> tuple[Any, Any]:
    try:
        import torch
        from transformers import AutoModelForTokenClassification, AutoTokenizer
    except ImportError:
        raise NerwinError(f"a teacher needs the distill extra; {install_advice('distill')}") from None
    with _quietly(), _failing_as(f"{name}: cannot be loaded as a token-classification model"):
        model, loading = AutoModelForTokenClassification.from_pretrained(
            name, trust_remote_code=False, weights_only=True, dtype=torch.float32, output_loading_info=True
        )
        # Each word is tokenized alone, as if after a space; and `[SEP]` in a user's text is text.
        tokenizer = AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, add_prefix_space=True, split_special_tokens=True
        )
    if loading["missing_keys"]:
        raise DataError(
            f"{name}: has no trained weights for {excerpt(min(loading['missing_keys']))}; "
            "name a model that was fine-tuned to tag tokens, such as dslim/bert-base-NER"
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers makes an empty one without a word
        raise DataError(f"{name}: has no tokenizer; save that beside the model with save_pretrained")
    return tokenizer, model.eval()


@contextmanager
def _quietly() -> Iterator[None]:
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    hides_bars = logging.is_progress_bar_enabled() and not (shows_notes() and sys.stderr.isatty())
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
        cause = " ".join(str(error).split()) or type(error).__name__
        if "trust_remote_code" in cause:
            cause = "it needs code of its own, and nerwin never runs that"
        raise DataError(f"{problem}: {cause[:300]}") from None
