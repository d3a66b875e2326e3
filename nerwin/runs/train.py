"""One training run: from a checked config to a model with its record."""

from dataclasses import replace
from pathlib import Path

from nerwin.config import Config
from nerwin.config.description import describe
from nerwin.errors import DataError
from nerwin.formats.corpora import LayoutOptions, read_corpus
from nerwin.formats.files import NLTK_PREFIX
from nerwin.model.data_paths import found_again
from nerwin.model.memory import Memory
from nerwin.model.model import Model
from nerwin.runs.preparation import Prepared, prepare
from nerwin.text.corpus import Corpus
from nerwin.text.tokenizer import Tokenizer
from nerwin.training import continuing
from nerwin.training.continuing import used_types
from nerwin.training.fitting import fit, score_model
from nerwin.training.progress import Listener


def train_model(config: Config, listener: Listener) -> Model:
    return train_prepared(prepare(config, listener), config)


def train_prepared(prepared: Prepared, config: Config) -> Model:
    task, base, train = prepared.task, prepared.task.base, prepared.corpora["train"]
    others = {split: corpus for split, corpus in prepared.corpora.items() if split != "train"}
    model = fit(task, prepared.dev)
    model.conventions, model.fields = prepared.conventions, train.fields or (base.fields if base else {})
    trusted = task.supervision.are_trusted(task.corpus.tokens.sentence_bounds[:-1])
    model.memory = (base.memory if base else Memory()).extended(task.corpus, trusted)

    record, tokens = model.record, task.corpus.tokens
    record.config = describe(replace(config, model=task.recipe.model))
    record.data = {split: list(map(_anchored, getattr(config.data, split))) for split in others}
    record.sizes = {
        "sentences": tokens.sentence_count,
        "tokens": len(tokens),
        "entities": len(task.corpus.spans.starts),
    }
    record.scores |= {split: score_model(model, other).to_json() for split, other in others.items()}
    if base:
        _report_losses(model, base, train, others.get("dev"), task.listener)
    return model


def _anchored(path: str) -> str:
    return path if path.startswith(NLTK_PREFIX) else str(Path(path).resolve())


def _report_losses(model: Model, base: Model, train: Corpus, dev: Corpus | None, listener: Listener) -> None:
    """On the old model's own dev or test file if that is at hand, else on what labels there are."""
    corpus, name = (dev, "the new dev data") if dev else (train, "the new training data")
    if own := _own_corpus(base, listener):
        corpus, name = own, own.files[0]
    elif not {*base.types} <= {*used_types(corpus)}:
        corpus = continuing.filled_in(corpus, base)
        name += ", where the old model's tags stand in for gold"
    listener.note(
        continuing.losses_report(score_model(base, corpus), score_model(model, corpus), base.types, name)
    )


def _own_corpus(base: Model, listener: Listener) -> Corpus | None:
    stored = list(map(found_again, base.record.data.get("dev") or base.record.data.get("test", [])))
    if not (stored and all(Path(file).exists() for file in stored)):
        return None
    data = base.record.config.get("data") or {}
    layout, tokenizer = LayoutOptions(**data.get("layout") or {}), Tokenizer(base.conventions)
    try:
        return read_corpus(stored, data.get("encoding") or "utf-8", layout, tokenizer=tokenizer).corpus
    except DataError as error:  # a report is not worth the model
        listener.note(f"warning: {error}")
        return None
