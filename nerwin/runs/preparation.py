"""Reads all that a config names, once, however many models are then fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nerwin.config import Config
from nerwin.config.description import describe
from nerwin.config.schema import TrainingData
from nerwin.errors import ConfigError, DataError, excerpt
from nerwin.evaluation.checks import serious_problems
from nerwin.formats.corpora import Reading, read_corpus
from nerwin.model.features import Featurizer
from nerwin.model.file import load_model
from nerwin.model.forms import uses_case
from nerwin.model.gazetteer import LONGEST_NAME, Gazetteer
from nerwin.model.hashing import KeyIndex
from nerwin.model.model import Model
from nerwin.model.network import ModelOptions
from nerwin.text.arrays import Floats
from nerwin.text.conventions import Conventions, learn_conventions
from nerwin.text.corpus import Corpus, join
from nerwin.text.tokenizer import Tokenizer
from nerwin.text.tokens import Tokens
from nerwin.training import continuing
from nerwin.training.continuing import used_types
from nerwin.training.fitting import Task
from nerwin.training.pretrained import piece_table
from nerwin.training.progress import Listener
from nerwin.training.supervision import Supervision

MOST_TYPES = 500


@dataclass
class Prepared:
    task: Task
    dev: Corpus | None  # as fitting needs it, with any base model's types filled in
    corpora: dict[str, Corpus]  # train, and dev and test if there are such, as they were read
    conventions: Conventions


def prepare(config: Config, listener: Listener) -> Prepared:
    data = config.data
    base = load_model(config.training.start_from) if config.training.start_from else None

    def read(paths: tuple[str, ...], conventions: Conventions | None) -> Reading:
        reading = read_corpus(
            paths, data.encoding, data.layout, tokenizer=Tokenizer(conventions) if conventions else None
        )
        for summary in reading.summaries:
            listener.note(summary)
        return reading

    entries = [read((entry.file,), base.conventions if base else None) for entry in data.train]
    train = Reading(
        entries[0].corpus if len(entries) == 1 else join([entry.corpus for entry in entries]),
        [],
        [problem for entry in entries for problem in entry.problems],
    )
    check_trainable(train.corpus, data.files[0])
    conventions = base.conventions if base else learn_conventions(train.corpus, config.tokenizer)
    others = {split: read(paths, conventions) for split in ("dev", "test") if (paths := getattr(data, split))}
    dev = others["dev"].corpus if data.dev else None
    if dev and not {*used_types(dev)} & {*used_types(train.corpus)}:
        raise DataError(
            f"{data.dev[0]}: shares no type with the training data, which has "
            f"{', '.join(used_types(train.corpus)[:8])}; name a dev file of the same corpus, or none"
        )
    for problem in serious_problems(train, others):
        listener.note(f"warning: {problem}")

    featurizer = featurizer_for(config, train.corpus.tokens, conventions, base, listener)
    task, unlabelled = Task(train.corpus, featurizer, config.recipe, listener=listener), None
    if base:
        old = read(data.old, conventions).corpus if data.old else None
        task.corpus, unlabelled = continuing.mixed(train.corpus, old, base)
        task.base, task.recipe = base, replace(task.recipe, model=base.network.options)
        dev = dev and continuing.filled_in(dev, base)
    task.supervision = Supervision(_weights(data.train, entries, len(task.corpus.tokens)), unlabelled)
    corpora = {split: reading.corpus for split, reading in {"train": train, **others}.items()}
    return Prepared(task, dev, corpora, conventions)


def _weights(entries: Sequence[TrainingData], readings: Sequence[Reading], size: int) -> Floats | None:
    """For each token, as a share of the heaviest. Those of `data.old`, which come last, weigh as much."""
    weights = np.array([entry.weight for entry in entries])
    if (weights == weights[0]).all():
        return None
    shares = (weights / weights.max()).astype(np.float32).repeat([len(one.corpus.tokens) for one in readings])
    return np.pad(shares, (0, size - len(shares)), constant_values=1)


def check_trainable(corpus: Corpus, path: str) -> None:
    if not len(corpus.spans.starts):
        raise DataError(f"{path}: has no entities to learn from; `nerwin check` shows how it is read")
    if (count := len(corpus.spans.names)) > MOST_TYPES:
        raise DataError(
            f"{path}: has {count:,} entity types, and the limit is {MOST_TYPES}; "
            "if the wrong column was taken for the tags, set data.layout.tag_column"
        )


def featurizer_for(
    config: Config, tokens: Tokens, conventions: Conventions, base: Model | None, listener: Listener
) -> Featurizer:
    if base:
        _check_same_network(config, base)
        return replace(
            base.featurizer, gazetteer=_gazetteer(config, conventions, base.featurizer.gazetteer, listener)
        )
    tables = []
    for options in config.embeddings:
        tables.append(table := piece_table(options, config.data.encoding, tokens.lexicon.words))
        listener.note("{}: {:,} vectors of {} dimensions".format(options.source, *table.vectors.shape))
    gazetteer = _gazetteer(config, conventions, None, listener)
    return Featurizer(KeyIndex(np.zeros(0, np.uint64)), tables, gazetteer, uses_case(tokens))


def _gazetteer(
    config: Config, conventions: Conventions, base: Gazetteer | None, listener: Listener
) -> Gazetteer | None:
    if not config.gazetteers:
        return base
    from nerwin.formats.names import read_names

    lists = {}
    for label, given in config.gazetteers.items():
        names = [
            *given.names,
            *(name for file in given.file for name in read_names(file, config.data.encoding)),
        ]
        lists[label] = tokens = Tokenizer(conventions).cut(names)
        if not len(tokens):
            raise DataError(f"the gazetteer of {excerpt(label)} has no names")
        too_long = np.count_nonzero(np.diff(tokens.sentence_bounds[tokens.document_bounds]) > LONGEST_NAME)
        unused = f"; {too_long:,} have more than {LONGEST_NAME} tokens and are not used" if too_long else ""
        listener.note(f"gazetteer {label}: {len(names):,} names{unused}")
    return Gazetteer.build(lists, base)


def _check_same_network(config: Config, base: Model) -> None:
    if config.model not in (ModelOptions(), base.network.options):
        raise ConfigError("model: differs from that of training.start_from, whose network goes on; remove it")
    if config.embeddings and describe(config)["embeddings"] != base.record.config.get("embeddings"):
        raise ConfigError("embeddings: differ from those of training.start_from, which are kept; remove them")
