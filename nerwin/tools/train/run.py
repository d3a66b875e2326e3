"""One training run: from a checked config to a model with its metadata."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from nerwin.config import Config
from nerwin.config.description import describe
from nerwin.data.corpus import Corpus
from nerwin.data.type_map import TypeMap
from nerwin.errors import DataError
from nerwin.evaluation.analysis import SERIOUS_SHARING
from nerwin.files import NLTK_PREFIX, STANDARD_STREAM
from nerwin.io.corpora import LayoutOptions, read_parts
from nerwin.model.model import Model
from nerwin.model.paths import found_again
from nerwin.model.training_hashes import TrainingHashes
from nerwin.tools.train.preparation import Prepared, prepare, tokenized
from nerwin.training import finetune
from nerwin.training.fitting import fit, score_model
from nerwin.training.progress import Listener

logger = logging.getLogger(__name__)


def train_model(config: Config, listener: Listener) -> Model:
    return train_prepared(prepare(config, listener), config)


def train_prepared(prepared: Prepared, config: Config) -> Model:
    task = prepared.task
    base = task.base
    others = {split: corpus for split, corpus in prepared.corpora.items() if split != "train"}
    model = fit(replace(task, wants_gate=True), prepared.dev)

    data = config.data
    paths = {"train": [*(entry.file for entry in data.train), *data.old], "dev": data.dev, "test": data.test}
    tokens = task.corpus.tokens
    scores = {split: score_model(model, corpus).to_json() for split, corpus in others.items()}
    metadata = replace(
        model.metadata,
        config=describe(replace(config, model=task.hyperparameters.model)),
        data={split: _anchored(own) for split, own in paths.items() if _anchored(own)},
        sizes={
            "sentences": tokens.sentence_count,
            "tokens": len(tokens),
            "entities": len(task.corpus.spans.starts),
        },
        scores=model.metadata.scores | scores,
    )
    trusted = task.supervision.are_trusted(tokens.sentence_bounds[:-1])
    hashes = (base.hashes if base else TrainingHashes()).extended(task.corpus, trusted)
    fields = prepared.corpora["train"].fields or (base.fields if base else {})
    model = replace(model, rules=prepared.rules, fields=fields, metadata=metadata, hashes=hashes)
    if base:
        _compare_old_types(model, base, list(others.values()), task.listener)
    return model


def _anchored(paths: Sequence[str]) -> list[str]:
    files = [path for path in paths if path != STANDARD_STREAM]
    return [path if path.startswith(NLTK_PREFIX) else str(Path(path).resolve()) for path in files]


def _compare_old_types(model: Model, base: Model, others: list[Corpus], listener: Listener) -> None:
    """On the base model's own dev or test file, else on the new ones, if neither model was trained on it."""
    kept = [name for name in base.types if name in model.types]
    for corpus in chain(_own_corpora(base), others):
        types = [name for name in kept if name in corpus.used_types]
        if types and model.hashes.share_seen(corpus) < SERIOUS_SHARING:
            before = score_model(base, corpus)
            after = score_model(model, corpus)
            listener.note(finetune.comparison(before, after, types, corpus.files[0]))
            return
    if kept:
        listener.note(
            "No held-out data labels the old types, so they were not scored; `nerwin eval` can do that."
        )


def _own_corpora(base: Model) -> Iterator[Corpus]:
    data = base.metadata.config.get("data") or {}
    layout = LayoutOptions(**data.get("layout") or {})
    for split in ("dev", "test"):
        paths = list(map(found_again, base.metadata.data.get(split, [])))
        if not (paths and all(Path(path).is_file() or Path(path).is_dir() for path in paths)):
            continue
        try:
            parts = read_parts(paths, data.get("encoding") or "utf-8", layout)
        except DataError as error:  # a report is not worth the model
            logger.warning(str(error))
            continue
        yield TypeMap(data.get("map") or {}).corpus(tokenized(parts, base.rules).corpus)
