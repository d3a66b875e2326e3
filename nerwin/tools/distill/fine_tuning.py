"""Fine-tunes a transformer to tag a corpus, and keeps the result. An interrupted run resumes.

The embeddings and the lowest layers are frozen, which saves a quarter of the time. The model computes in the
device's faster number format, and the optimizer updates a float32 copy of the other weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from nerwin.data.arrays import Ints, ranges
from nerwin.data.corpus import Corpus
from nerwin.data.labels import LabelSet
from nerwin.errors import NerwinError
from nerwin.files import replacing
from nerwin.io.output_files import cache_name
from nerwin.tools.distill.transformer import Transformer, Window, batches, failing_as
from nerwin.training.progress import Listener
from nerwin.training.validation import Validation

FROZEN_SHARE = 1 / 3  # of the layers
LEARNING_RATE = 1e-4
CHECKPOINT_SECONDS = 120.0
_HEAD_RATE_FACTOR = 10
_WARM_UP_SHARE = 0.1
_WEIGHT_DECAY = 0.01
_LARGEST_GRADIENT = 1.0
_LENGTH_NOISE = 0.15  # sentences are batched by length, blurred so that each epoch has other batches
# By the corpus's size in tokens. A small one gets enough epochs for about 100,000 tokens in all.
_SIZES = (1_000, 5_000, 12_500, 20_000, 200_000, 1_000_000)
_EPOCHS = (20, 20, 8, 8, 3, 2)
_BATCH_PIECES = (150, 300, 300, 300, 700, 1000)
_METHOD_VERSION = 1  # must change whenever the same schedule would give another teacher


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_pieces: int
    learning_rate: float = LEARNING_RATE

    @classmethod
    def for_corpus(cls, corpus: Corpus, epochs: int | None = None) -> "Schedule":
        def by_size(values: Sequence[int]) -> int:
            return round(np.interp(np.log(len(corpus.tokens)), np.log(_SIZES), values))

        return cls(epochs or by_size(_EPOCHS), by_size(_BATCH_PIECES))


class FineTuning:
    """One run, which changes the transformer in place. Its head must have the corpus's IOBES labels."""

    def __init__(self, transformer: Transformer, gold: Validation, schedule: Schedule, folder: Path) -> None:
        corpus, self._unlabelled = gold
        self._transformer = transformer
        self._schedule = schedule
        self._labels = LabelSet.encode(corpus.spans, len(corpus.tokens))
        self._sentence_bounds = corpus.tokens.sentence_bounds
        windows = list(transformer.windows(list(corpus.tokens.sentences())))
        self._batches = _shuffled_batches(windows, schedule)
        self.steps = len(self._batches)
        self._words_per_batch = len(corpus.tokens) * schedule.epochs / self.steps

        pieces = [window.pieces for window in windows]
        positions = self._positions(windows)
        labels = self._labels[positions].tolist()
        if self._unlabelled:
            labels += np.flatnonzero(self._unlabelled.labels(positions)).tolist()
        identity = repr((_METHOD_VERSION, transformer.fingerprint(), schedule, FROZEN_SHARE, pieces, labels))
        key = cache_name(identity.encode())
        self.path = folder / f"{key}.teacher"
        self._checkpoint = folder / f"{key}.checkpoint"
        self._weights = _freeze_lower_layers(transformer.model)

    def seconds(self) -> float:
        """An estimate of the time that `run` will take, from a few batches that change nothing."""
        if self.path.exists():
            return 0
        return self._transformer.seconds_per_batch(self._gradient, self._batches) * self.steps

    def run(self, listener: Listener) -> None:
        import torch

        if not self.path.exists():
            with torch.random.fork_rng([]):  # the caller's random numbers stay as they are
                self._train(listener)
            _save([weights.detach().cpu() for weights in self._weights], self.path)
            self._checkpoint.unlink(missing_ok=True)
        self._set_weights(_load(self.path))

    def _train(self, listener: Listener) -> None:
        import torch

        model = self._transformer.model
        self._transformer.to_best_device()
        exact = [weights.detach().to(torch.float32, copy=True) for weights in self._weights]
        optimizer = self._optimizer(exact)
        first_step = self._resume(exact, optimizer, listener)
        rates = [group["initial_lr"] for group in optimizer.param_groups]
        # Gradients are allocated once, since fresh memory for them would cost a third of a CPU's time.
        for weights in (*self._weights, *exact):
            weights.grad = torch.zeros_like(weights)
        last_saved = monotonic()
        model.train()
        for step in range(first_step, self.steps):
            torch.manual_seed(step)  # so that a resumed run has the same dropout
            self._gradient(self._batches[step])
            for own, working in zip(exact, self._weights):
                own.grad.copy_(working.grad)
                working.grad.zero_()
            torch.nn.utils.clip_grad_norm_(exact, _LARGEST_GRADIENT)
            for group, rate in zip(optimizer.param_groups, rates):
                group["lr"] = rate * _rate_factor(step, self.steps)
            optimizer.step()
            self._set_weights(exact)
            listener.advanced("fine-tuning", step + 1, self.steps, "steps")
            if monotonic() - last_saved > CHECKPOINT_SECONDS:
                _save(
                    {"steps": step + 1, "weights": exact, "optimizer": optimizer.state_dict()},
                    self._checkpoint,
                )
                last_saved = monotonic()
        model.eval()
        model.zero_grad()

    def _optimizer(self, exact: list[Any]) -> Any:
        import torch

        in_encoder = set(map(id, self._transformer.model.base_model.parameters()))
        encoder = [own for own, working in zip(exact, self._weights) if id(working) in in_encoder]
        head = [own for own, working in zip(exact, self._weights) if id(working) not in in_encoder]
        rate = self._schedule.learning_rate
        groups = [
            {"params": encoder, "initial_lr": rate},
            {"params": head, "initial_lr": rate * _HEAD_RATE_FACTOR},
        ]
        return torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)

    def _resume(self, exact: list[Any], optimizer: Any, listener: Listener) -> int:
        """Restores the checkpoint, if there is one. Returns the number of steps that are done."""
        if not self._checkpoint.exists():
            return 0
        checkpoint = _load(self._checkpoint)
        for own, saved in zip(exact, checkpoint["weights"]):
            own.copy_(saved)
        self._set_weights(exact)
        optimizer.load_state_dict(checkpoint["optimizer"])
        listener.note(f"Resuming after step {checkpoint['steps']:,} of {self.steps:,}.")
        return checkpoint["steps"]

    def _gradient(self, batch: Sequence[Window]) -> None:
        import torch

        logits = self._transformer.word_logits(batch)
        positions = self._positions(batch)
        if self._unlabelled:  # a token says nothing against types that it was never checked for
            barred = torch.from_numpy(self._unlabelled.labels(positions)).to(logits.device)
            logits = logits.masked_fill(barred, -torch.inf)
        gold = torch.from_numpy(self._labels[positions]).to(logits.device, torch.int64)
        loss = torch.nn.functional.cross_entropy(logits, gold, reduction="sum") / self._words_per_batch
        with failing_as(f"{self._transformer.name}: cannot be fine-tuned"):
            loss.backward()

    def _positions(self, windows: Sequence[Window]) -> Ints:
        """The corpus's tokens whose labels are read from these windows."""
        starts = np.array([self._sentence_bounds[window.sentence] + window.first_word for window in windows])
        return ranges(starts, starts + [len(window.firsts) for window in windows])

    def _set_weights(self, values: Sequence[Any]) -> None:
        for weights, value in zip(self._weights, values):
            weights.data.copy_(value)


def _shuffled_batches(windows: Sequence[Window], schedule: Schedule) -> list[list[Window]]:
    """The batches of all epochs. Each has windows of about one length, so that little of it is padding."""
    rng = np.random.default_rng(0)
    lengths = np.array([len(window.pieces) for window in windows])
    planned = []
    for _ in range(schedule.epochs):
        blurred = lengths * rng.uniform(1 - _LENGTH_NOISE, 1 + _LENGTH_NOISE, len(lengths))
        own = list(batches((windows[at] for at in blurred.argsort()), schedule.batch_pieces))
        planned += [own[at] for at in rng.permutation(len(own))]
    return planned


def _rate_factor(step: int, steps: int) -> float:
    """Rises in a straight line, and then falls to 0 in another."""
    return min((step + 1) / (_WARM_UP_SHARE * steps), (steps - step) / ((1 - _WARM_UP_SHARE) * steps), 1)


def _freeze_lower_layers(model: Any) -> list[Any]:
    """Returns the weights that are left to train. The layers are the model's largest list of modules."""
    import torch

    lists = [module for module in model.modules() if isinstance(module, torch.nn.ModuleList)]
    layers: Any = max(lists, key=lambda own: sum(weights.numel() for weights in own.parameters()), default=[])
    embeddings = getattr(model.base_model, "embeddings", model.get_input_embeddings())
    for module in (embeddings, *layers[: int(FROZEN_SHARE * len(layers))]):
        module.requires_grad_(False)
    return [weights for weights in model.parameters() if weights.requires_grad]


def _save(content: Any, path: Path) -> None:
    import torch

    with replacing(str(path)) as stream, failing_as(f"{path}: cannot be written"):
        torch.save(content, stream)


def _load(path: Path) -> Any:
    import torch

    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # torch has no error class of its own
        raise NerwinError(f"{path}: is damaged; delete it, and the teacher is fine-tuned again") from None
