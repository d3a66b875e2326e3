"""Reads all that a config names, once, however many models are then fitted."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nerwin.config import Config
from nerwin.config.description import describe
from nerwin.config.schema import DataOptions, TrainingData
from nerwin.data.corpus import Corpus, join, locations
from nerwin.data.tokens import Tokens
from nerwin.embeddings.reduction import subword_table
from nerwin.errors import ConfigError, DataError, excerpt, place, suggest
from nerwin.features.featurizer import Featurizer
from nerwin.features.forms import uses_case
from nerwin.features.gazetteer import LONGEST_NAME, Gazetteer
from nerwin.features.hashing import KeyIndex
from nerwin.io.corpora import Reading, joined, read_parts
from nerwin.model.model import Model
from nerwin.model.network import ModelOptions
from nerwin.model.paths import found_again
from nerwin.model.serialization import load_model
from nerwin.tokenize.learning import learn_tokenizer, tokenize_corpus
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer
from nerwin.tools.check import serious_problems
from nerwin.tools.train.unlabelled import prepare_text
from nerwin.training import finetune
from nerwin.training.progress import Listener
from nerwin.training.supervision import TrainingPart, combine
from nerwin.training.task import Task
from nerwin.training.validation import Validation, validation_of

logger = logging.getLogger(__name__)

MOST_TYPES = 500
_MANY_UNFINDABLE = 0.02  # of the entities


@dataclass
class Prepared:
    task: Task
    dev: Validation | None
    corpora: dict[str, Corpus]  # train, and dev and test if there are such
    rules: TokenizerRules


def prepare(config: Config, listener: Listener, in_memory: Mapping[str, Reading] | None = None) -> Prepared:
    """`in_memory` holds the examples of those splits that come from no file."""
    data = config.data
    in_memory = in_memory or {}
    base = load_model(config.training.start_from) if config.training.start_from else None
    sources = [TrainingData(in_memory["train"].corpus.files[0])] if "train" in in_memory else data.train
    entries, held_out = _read_splits(data, in_memory, listener)
    as_read = [part.corpus for parts in entries for part in parts]
    check_trainable(join(as_read), sources[0].file)
    rules = base.rules if base else learn_tokenizer(as_read, config.tokenizer)

    readings = [tokenized(parts, rules) for parts in entries]
    train = joined(readings)
    check_trainable(train.corpus, sources[0].file)  # again, since white-space tokens are gone now
    _report_unfindable(train.corpus, listener)
    others = {split: tokenized(parts, rules) for split, parts in held_out.items()}
    for problem in serious_problems(train, others):
        logger.warning(problem)
    corpora = {split: reading.corpus for split, reading in {"train": train, **others}.items()}

    types = train.corpus.used_types
    parts = _training_parts(sources, [reading.corpus for reading in readings], types, listener)
    hyperparameters = config.hyperparameters
    if base:
        kept = _kept_types(config, base, types)
        old = [tokenized(_read([path], data, listener), rules).corpus for path in data.old]
        if old:
            parts = finetune.with_replay(parts, old, base, kept)
        old_types = [name for corpus in old for name in corpus.used_types]
        types = list(dict.fromkeys([*kept, *types, *old_types]))
        hyperparameters = replace(hyperparameters, model=base.network.options)
    corpus, supervision = combine(parts, types)
    dev = _validation(corpora["dev"], types, parts) if "dev" in corpora else None

    featurizer = featurizer_for(config, train.corpus.tokens, rules, base, listener)
    text = (
        prepare_text(config, rules, featurizer, list(corpora.values()), listener) if data.unlabelled else None
    )
    task = Task(corpus, featurizer, hyperparameters, base, supervision, listener, text)
    return Prepared(task, dev, corpora, rules)


def _read_splits(
    data: DataOptions, in_memory: Mapping[str, Reading], listener: Listener
) -> tuple[list[list[Reading]], dict[str, list[Reading]]]:
    """The parts of each training entry, and those of dev and test, with `data.map` applied."""
    for reading in in_memory.values():
        for summary in reading.summaries:
            listener.note(summary)
    entries = [_read([entry.file], data, listener) for entry in data.train]
    if "train" in in_memory:
        entries.append([in_memory["train"]])
    held_out = {}
    for split, paths in (("dev", data.dev), ("test", data.test)):
        if split in in_memory:
            held_out[split] = [in_memory[split]]
        elif paths:
            held_out[split] = _read(paths, data, listener)

    type_map = data.type_map
    all_parts = [part for parts in (*entries, *held_out.values()) for part in parts]
    type_map.check(sorted({name for part in all_parts for name in part.corpus.spans.names}), "the corpus")

    def mapped(parts: list[Reading]) -> list[Reading]:
        return [part._replace(corpus=type_map.corpus(part.corpus)) for part in parts]

    return list(map(mapped, entries)), {split: mapped(parts) for split, parts in held_out.items()}


def _read(paths: Sequence[str], data: DataOptions, listener: Listener) -> list[Reading]:
    parts = read_parts(paths, data.encoding, data.layout)
    for part in parts:
        for summary in part.summaries:
            listener.note(summary)
    return parts


def tokenized(parts: Sequence[Reading], rules: TokenizerRules) -> Reading:
    """The parts as one corpus, with the tokens that tagging would give."""
    return joined([part._replace(corpus=tokenize_corpus(part.corpus, rules)) for part in parts])


def _report_unfindable(corpus: Corpus, listener: Listener) -> None:
    gold = corpus.gold
    unfindable = gold.starts[gold.starts == gold.ends]
    if not len(unfindable):
        return
    file, line = next(locations(corpus, unfindable[:1].clip(max=len(corpus.tokens) - 1)))
    message = (
        f"{place(file, line)}: an entity starts or ends inside a token, or crosses a sentence break, so "
        f"tagging cannot find it exactly; scores count {len(unfindable):,} such entities of "
        f"{len(gold.starts):,} as missed"
    )
    if len(unfindable) >= _MANY_UNFINDABLE * len(gold.starts):
        logger.warning(message)
    else:
        listener.note(message)


def _training_parts(
    entries: Sequence[TrainingData], corpora: Sequence[Corpus], types: Sequence[str], listener: Listener
) -> list[TrainingPart]:
    """An entry with no entity at all provides negative examples, so it counts as labelled for every type."""
    heaviest = max(entry.weight for entry in entries)
    parts = []
    for entry, corpus in zip(entries, corpora):
        for name in entry.types:
            if name not in types:
                raise ConfigError(
                    f"{entry.file}: types: no entry has {excerpt(name)}; {suggest(name, types)}"
                )
        labelled = {*entry.types, *corpus.used_types} or set(types)
        lacking = [name for name in types if name not in labelled]
        if lacking and not entry.types:
            listener.note(
                f"{entry.file}: has no {', '.join(lacking)}, so it gives no negative examples for them; "
                "if it was annotated for them, list them in its entry's `types`"
            )
        parts.append(
            TrainingPart(corpus, labelled, entry.weight / heaviest, is_trusted=entry.weight == heaviest)
        )
    return parts


def _kept_types(config: Config, base: Model, new_types: Sequence[str]) -> list[str]:
    """The base model's types that the new one has too. They cannot be kept without examples of them."""
    if config.training.old_types == "drop":
        return [name for name in base.types if name in new_types]
    if not config.data.old:
        paths = [found_again(path) for path in base.metadata.data.get("train", [])]
        known = f" ({', '.join(paths)})" if paths and all(Path(path).exists() for path in paths) else ""
        raise ConfigError(
            f"training.start_from: on the new data alone the model would forget {', '.join(base.types[:8])}; "
            f"name its corpus{known} in data.old to keep them, or set training.old_types to drop"
        )
    return list(base.types)


def _validation(dev: Corpus, types: Sequence[str], parts: Sequence[TrainingPart]) -> Validation:
    """Where the parts label different types, dev too is taken to say nothing about those that it lacks."""
    if not set(dev.used_types) & set(types):
        raise DataError(
            f"{dev.files[0]}: shares no type with the training data, which has "
            f"{', '.join(types[:8])}; name a dev file of the same corpus, or none"
        )
    return validation_of(dev, types, is_partial=any(set(types) - set(part.types) for part in parts))


def check_trainable(corpus: Corpus, path: str) -> None:
    if not len(corpus.spans.starts):
        raise DataError(f"{path}: has no entities to learn from; `nerwin check` shows how it is read")
    count = len(corpus.spans.names)
    if count > MOST_TYPES:
        raise DataError(
            f"{path}: has {count:,} entity types, and the limit is {MOST_TYPES}; "
            "if the wrong column was taken for the tags, set data.layout.tag_column"
        )


def featurizer_for(
    config: Config, tokens: Tokens, rules: TokenizerRules, base: Model | None, listener: Listener
) -> Featurizer:
    if base:
        _check_same_network(config, base)
        return replace(
            base.featurizer, gazetteer=_gazetteer(config, rules, base.featurizer.gazetteer, listener)
        )
    tables = []
    for options in config.embeddings:
        table = subword_table(options, config.data.encoding, tokens.vocab.words)
        tables.append(table)
        rows, dimensions = table.vectors.shape
        listener.note(f"{options.source}: {rows:,} vectors of {dimensions} dimensions")
    gazetteer = _gazetteer(config, rules, None, listener)
    return Featurizer(KeyIndex(np.zeros(0, np.uint64)), tables, gazetteer, uses_case(tokens))


def _gazetteer(
    config: Config, rules: TokenizerRules, base: Gazetteer | None, listener: Listener
) -> Gazetteer | None:
    if not config.gazetteers:
        return base
    from nerwin.io.name_lists import read_names

    lists = {}
    for label, given in config.gazetteers.items():
        names = [
            *given.names,
            *(name for file in given.file for name in read_names(file)),
        ]
        tokens = Tokenizer(rules).tokenize(names)
        lists[label] = tokens
        if not len(tokens):
            raise DataError(f"the gazetteer of {excerpt(label)} has no names")
        too_long = np.count_nonzero(np.diff(tokens.sentence_bounds[tokens.document_bounds]) > LONGEST_NAME)
        unused = f"; {too_long:,} have more than {LONGEST_NAME} tokens and are not used" if too_long else ""
        listener.note(f"gazetteer {label}: {len(names):,} names{unused}")
    return Gazetteer.build(lists, base)


def _check_same_network(config: Config, base: Model) -> None:
    if config.model not in (ModelOptions(), base.network.options):
        raise ConfigError("model: differs from that of training.start_from, whose network is kept; remove it")
    if config.embeddings and describe(config)["embeddings"] != base.metadata.config.get("embeddings"):
        raise ConfigError("embeddings: differ from those of training.start_from, which are kept; remove them")
