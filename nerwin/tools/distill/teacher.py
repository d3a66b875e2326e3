"""A transformer as the teacher: it gives a score for each of its tags on each token."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from nerwin.data.arrays import Floats, Ints, bounds_of
from nerwin.data.corpus import Corpus
from nerwin.tools.distill.label_cache import LabelCache
from nerwin.tools.distill.pool import Pool
from nerwin.tools.distill.pseudo_labels import PseudoLabels
from nerwin.tools.distill.scheme import Scheme
from nerwin.tools.distill.transformer import Transformer, Window, batches, best_device
from nerwin.training.progress import Listener

_CPU_BATCH = 512  # pieces; a CPU is fastest while a batch fits its cache
_GPU_BATCH = 16_384
_TIMED_SENTENCES = 500
_STORED = np.dtype("<f2")


class Teacher:
    def __init__(self, transformer: Transformer) -> None:
        self._transformer = transformer
        self.tags = transformer.tags

    def scores(self, sentences: Sequence[Sequence[str]]) -> Iterator[list[tuple[int, Floats]]]:
        """For each batch, the sentences that it completes: their number, and (tokens, tags) logits."""
        self._transformer.to_best_device()
        unfinished: dict[int, list[Floats]] = {}
        for batch in self._batches(sentences):
            word_bounds = bounds_of([len(window.firsts) for window in batch])
            completed = []
            for window, logits in zip(batch, np.split(self._run(batch), word_bounds[1:-1])):
                unfinished.setdefault(window.sentence, []).append(logits)
                if window.is_last:
                    completed.append((window.sentence, np.concatenate(unfinished.pop(window.sentence))))
            yield completed

    def seconds_per_token(self, pool: Pool) -> float:
        """An estimate, from a few batches of the pool's sentences."""
        count = pool.tokens.sentence_count
        sample = pool.tokens.select(np.arange(0, count, -(-count // _TIMED_SENTENCES)))
        own_batches = list(self._batches(list(sample.sentences())))
        return self._transformer.seconds_per_batch(self._run, own_batches) * len(own_batches) / len(sample)

    def _batches(self, sentences: Sequence[Sequence[str]]) -> Iterator[list[Window]]:
        device, _ = best_device()
        return batches(
            self._transformer.windows(sentences), _CPU_BATCH if device.type == "cpu" else _GPU_BATCH
        )

    def _run(self, batch: list[Window]) -> Floats:
        import torch

        with torch.inference_mode():
            return self._transformer.word_logits(batch).cpu().numpy()


class TransformerLabeller:
    def __init__(
        self,
        transformer: Transformer,
        scheme: Scheme,
        pool: Pool,
        folder: Path,
        budget: int,
        listener: Listener,
    ) -> None:
        """The labels are cached in `folder`."""
        self._teacher = Teacher(transformer)
        self._scheme = scheme
        self._tokens = pool.tokens
        path = folder / f"{transformer.fingerprint()}.labels"
        self.cache = LabelCache(path, pool, pool.words, self._ask, budget, listener)

    def label(self, sentences: Ints, soft: bool = False) -> PseudoLabels:
        return self.from_scores(sentences, self.scores(sentences), soft)

    def scores(self, sentences: Ints) -> Floats:
        """(tokens, tags): logits, shifted so that the highest of each row is 0."""
        joined = b"".join(self.cache.answers(sentences))
        return np.frombuffer(joined, _STORED).reshape(-1, len(self._teacher.tags))

    def from_scores(self, sentences: Ints, scores: Floats, soft: bool) -> PseudoLabels:
        tokens = self._tokens.select(sentences)
        corpus = Corpus.of(tokens, self._scheme.spans(scores, tokens.sentence_bounds))
        soft_labels = self._scheme.soft_labels(scores, tokens.sentence_bounds) if soft else None
        return PseudoLabels(corpus, self._scheme.taught_types(), soft_labels)

    def _ask(self, sentences: list[list[str]]) -> Iterator[list[tuple[int, bytes]]]:
        for batch in self._teacher.scores(sentences):
            yield [(number, _stored(logits)) for number, logits in batch]


def _stored(logits: Floats) -> bytes:
    return (logits - logits.max(axis=1, keepdims=True)).astype(_STORED).tobytes()
