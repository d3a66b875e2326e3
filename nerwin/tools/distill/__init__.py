"""Distillation: trains a student on text that a transformer teacher labels, and on any gold data."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from nerwin.config import Config
from nerwin.config.schema import TrainingData
from nerwin.data.arrays import Bools
from nerwin.data.corpus import Corpus
from nerwin.data.duplicates import sentence_keys, without_repeats
from nerwin.data.tokens import Tokens
from nerwin.embeddings.reduction import EmbeddingOptions, subword_table
from nerwin.embeddings.source import Source
from nerwin.errors import ConfigError, DataError
from nerwin.features.featurizer import Featurizer
from nerwin.io.documents import InputOptions
from nerwin.io.input_files import find_files
from nerwin.model.model import Model
from nerwin.tokenize.learning import learn_rules
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer
from nerwin.tools.check import shared_sentences
from nerwin.tools.distill.label_cache import Labeller
from nerwin.tools.distill.pool import read_text
from nerwin.tools.distill.pseudo_labels import GOLD_WEIGHT, PseudoLabels, Sampler, training_data
from nerwin.tools.distill.scheme import Scheme, mismatches, student_types, taught_types
from nerwin.tools.distill.teacher import Teacher
from nerwin.tools.train.preparation import MOST_TYPES, Prepared, featurizer_for, prepare
from nerwin.tools.train.run import train_prepared
from nerwin.training.fitting import score_model
from nerwin.training.progress import Listener
from nerwin.training.task import Task
from nerwin.training.validation import Validation

logger = logging.getLogger(__name__)

# Without gold data, the teacher's labels are all that the student learns from and is measured on.
FEWEST_TOKENS = 1_000
FEW_TOKENS = 50_000
MOST_GOLD_WEIGHT = 1000


@dataclass(frozen=True)
class Request:
    text: Sequence[str]
    teacher: str
    reading: InputOptions = field(default_factory=InputOptions)
    max_tokens: int | None = None
    gold: Sequence[str] = ()
    dev: Sequence[str] = ()
    gold_weight: float | None = None
    names: Mapping[str, str] = field(default_factory=dict)  # new names for the teacher's types

    def __post_init__(self) -> None:
        self.reading.check()
        if self.max_tokens is not None and self.max_tokens < 1:
            raise ConfigError(f"--max-tokens must be 1 or more, not {self.max_tokens}")
        if self.gold_weight is not None and not 1 <= self.gold_weight <= MOST_GOLD_WEIGHT:
            raise ConfigError(f"--gold-weight must be from 1 to {MOST_GOLD_WEIGHT}, not {self.gold_weight:g}")
        if (self.dev or self.gold_weight) and not self.gold:
            raise ConfigError("--dev and --gold-weight go with --gold; to score a model, run eval")
        self.reading.have_fields(find_files(self.text))


def distill_model(request: Request, config: Config, listener: Listener) -> Model:
    """Everything that can fail is tried before the labelling, which is the slow part."""
    data = replace(
        config.data, train=tuple(map(TrainingData, request.gold)), dev=tuple(request.dev), unlabelled=()
    )
    config = replace(config, data=data)
    gold = prepare(config, listener) if request.gold else None
    gold_corpora = list(gold.corpora.values()) if gold else []
    text, rules = _distinct_text(request, config, gold, listener)
    is_new = _not_in_gold(text, gold_corpora)
    if not is_new.any():
        raise DataError(f"{', '.join(request.text)}: every sentence is in the gold data; give other text")
    new_tokens = int(np.diff(text.sentence_bounds)[is_new].sum())
    budget = _budget(request, new_tokens)
    featurizer = gold.task.featurizer if gold else featurizer_for(config, text, rules, None, listener)
    teacher = Teacher(request.teacher)
    scheme = _matched_scheme(teacher, gold, request.names, listener)
    if not featurizer.tables:
        all_tokens = [text, *(corpus.tokens for corpus in gold_corpora)]
        featurizer = _with_teacher_vectors(featurizer, teacher, all_tokens, listener)

    labelled, held_out = _labelled(text, is_new, budget, teacher, scheme, request, listener)
    gold_train = gold.task.corpus if gold else None
    gold_weight = GOLD_WEIGHT if request.gold_weight is None else request.gold_weight
    corpus, supervision = training_data(labelled, scheme, gold_train, gold_weight, config.loss)
    task = Task(corpus, featurizer, config.hyperparameters, supervision=supervision, listener=listener)
    if gold:
        prepared = replace(gold, task=task)
    else:
        task = replace(task, measure="agreement", may_hold_out=False)
        dev = Validation(held_out) if held_out else None
        prepared = Prepared(task, dev, {"train": corpus}, rules)
    model = train_prepared(prepared, config)

    description = {"name": _public_name(teacher), "tokens": len(labelled.corpus.tokens)}
    if held_out:
        description["agreement"] = round(score_model(model, held_out).f1, 4)
    elif not gold:
        logger.warning("the held-out text has no entity, so agreement with the teacher was not measured")
    model.metadata.config["teacher"] = description
    return model


def _public_name(teacher: Teacher) -> str:
    """The name to store in the model. The path to a folder is private, so only its last part is kept."""
    folder = Path(teacher.name)
    return folder.resolve().name if folder.is_dir() else teacher.name


def _not_in_gold(text: Tokens, gold_corpora: Sequence[Corpus]) -> Bools:
    """For each sentence of the text, whether none of the corpora has it."""
    is_new = np.ones(text.sentence_count, bool)
    for corpus in gold_corpora:
        is_new[shared_sentences(corpus.tokens, sentence_keys(corpus.tokens), text)] = False
    return is_new


def _distinct_text(
    request: Request, config: Config, gold: Prepared | None, listener: Listener
) -> tuple[Tokens, TokenizerRules]:
    """The text without repeated sentences, and the student's tokenizer rules."""
    kinds = {request.reading.kind_of(file) for file in find_files(request.text)}
    is_tokenized = kinds <= {"tokens", "conll"}
    if config.tokenizer.sentences == "punkt" and not (gold or is_tokenized):
        raise ConfigError("tokenizer.sentences: punkt learns from a corpus; add --gold, or remove it")
    rules = gold.rules if gold else TokenizerRules(treebank=config.tokenizer.words == "treebank")
    text = read_text(request.text, request.reading, Tokenizer(rules))
    sentences_read = text.sentence_count
    text = without_repeats(text)
    note = f"text: {len(text):,} tokens in {text.sentence_count:,} sentences"
    if text.sentence_count < sentences_read:
        note += f"; {sentences_read - text.sentence_count:,} more repeat others and are dropped"
    listener.note(note)
    if is_tokenized and not gold:
        rules = learn_rules(Corpus.of(text), config.tokenizer)
    return text, rules


def _budget(request: Request, available: int) -> int:
    """How many tokens the teacher is to label."""
    budget = available if request.max_tokens is None else min(request.max_tokens, available)
    if request.gold:
        return budget
    advice = "raise --max-tokens" if budget < available else "give more text"
    if budget < FEWEST_TOKENS:
        problem = f"a student needs at least {FEWEST_TOKENS:,} tokens"
        if budget < available:
            raise ConfigError(f"--max-tokens {budget}: {problem}; {advice}")
        raise DataError(f"{', '.join(request.text)}: has {budget:,} tokens, and {problem}; {advice}")
    if budget < FEW_TOKENS:
        logger.warning(f"a student of only {budget:,} tokens will fall far short of its teacher; {advice}")
    return budget


def _matched_scheme(
    teacher: Teacher, gold: Prepared | None, names: Mapping[str, str], listener: Listener
) -> Scheme:
    scheme = Scheme(teacher.tags, teacher.name)
    listener.note(f"{teacher.name}: tags {', '.join(scheme.types)}")
    if len(scheme.types) > MOST_TYPES:
        raise DataError(f"{teacher.name}: has {len(scheme.types):,} types, and the limit is {MOST_TYPES}")
    gold_types = gold.task.corpus.spans.names if gold else None
    types = student_types(scheme.types, gold_types, names)
    for line in mismatches(taught_types(scheme.types, names), types):
        logger.warning(line)
    scheme.rename(names, types)
    return scheme


def _with_teacher_vectors(
    featurizer: Featurizer, teacher: Teacher, texts: Sequence[Tokens], listener: Listener
) -> Featurizer:
    """Uses the teacher's input embeddings as pretrained vectors, in the scripts that the texts use."""
    words = dict.fromkeys(word for text in texts for word in text.vocab.words)
    source = Source(teacher.fingerprint, teacher.vectors)
    table = subword_table(EmbeddingOptions(teacher.name), "", list(words), source)
    rows, dimensions = table.vectors.shape
    listener.note(f"{teacher.name}: {rows:,} vectors of {dimensions} dimensions")
    return replace(featurizer, tables=[table])


def _labelled(
    text: Tokens,
    is_new: Bools,
    budget: int,
    teacher: Teacher,
    scheme: Scheme,
    request: Request,
    listener: Listener,
) -> tuple[PseudoLabels, Corpus | None]:
    """What to learn from and, without gold data, what to measure agreement on."""
    labeller = Labeller(teacher, budget, listener)
    sampler = Sampler(text, is_new, labeller, scheme)
    labelled, held_out = sampler.split(budget, hold_out=not request.gold)
    listener.note(
        f"The teacher labelled {labeller.fresh:,} tokens, and {labeller.cached:,} were in {labeller.path}."
    )
    if not labelled:
        raise ConfigError(f"--max-tokens {budget} is less than a sentence; allow more")
    if not len(labelled.corpus.spans.starts):
        raise DataError(f"{', '.join(request.text)}: the teacher found no entity there; give more text")
    if not held_out or not len(held_out.corpus.spans.starts):
        return labelled, None
    return labelled, held_out.corpus
