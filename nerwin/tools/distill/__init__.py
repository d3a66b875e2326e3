"""One distillation: from a teacher, text and perhaps gold data to a model with its record."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from nerwin.config import Config
from nerwin.config.schema import TrainingData
from nerwin.data.arrays import Bools
from nerwin.data.corpus import Corpus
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
from nerwin.tools.distill.label_cache import Labeller
from nerwin.tools.distill.pool import are_new, read_text, without_repeats
from nerwin.tools.distill.pseudo_labels import GOLD_WEIGHT, Lessons, PseudoLabels, mixed
from nerwin.tools.distill.scheme import Scheme, mismatches, student_types, taught_types
from nerwin.tools.distill.teacher import Teacher
from nerwin.tools.train.preparation import MOST_TYPES, Prepared, featurizer_for, prepare
from nerwin.tools.train.run import train_prepared
from nerwin.training.fitting import Task, score_model
from nerwin.training.progress import Listener
from nerwin.training.validation import Validation

logger = logging.getLogger(__name__)

# Without gold data, the teacher's labels are all that the student learns from and is measured on.
FEWEST_TOKENS = 1_000
FEW_TOKENS = 50_000


@dataclass(frozen=True)
class Request:
    text: Sequence[str]
    teacher: str
    reading: InputOptions = field(default_factory=InputOptions)
    max_tokens: int | None = None
    gold: Sequence[str] = ()
    dev: Sequence[str] = ()
    gold_weight: float | None = None
    names: Mapping[str, str] = field(default_factory=dict)  # for the teacher's types

    def __post_init__(self) -> None:
        self.reading.check()
        if self.max_tokens is not None and self.max_tokens < 1:
            raise ConfigError(f"--max-tokens must be 1 or more, not {self.max_tokens}")
        if self.gold_weight is not None and not 1 <= self.gold_weight <= 1000:
            raise ConfigError(f"--gold-weight must be from 1 to 1000, not {self.gold_weight:g}")
        if (self.dev or self.gold_weight) and not self.gold:
            raise ConfigError("--dev and --gold-weight go with --gold; to score a model, run eval")
        self.reading.have_fields(find_files(self.text))


def distill_model(request: Request, config: Config, listener: Listener) -> Model:
    """All that can fail is tried before the labelling, which is the slow part."""
    data = replace(config.data, train=tuple(map(TrainingData, request.gold)), dev=tuple(request.dev))
    config = replace(config, data=data)
    gold = prepare(config, listener) if request.gold else None
    text, rules = _distinct_text(request, config, gold, listener)
    if not (wanted := are_new(text, list(gold.corpora.values()) if gold else [])).any():
        raise DataError(f"{', '.join(request.text)}: every sentence is in the gold data; give other text")
    budget = _budget(request, int(np.diff(text.sentence_bounds)[wanted].sum()))
    featurizer = gold.task.featurizer if gold else featurizer_for(config, text, rules, None, listener)
    teacher = Teacher(request.teacher)
    scheme = _matched_scheme(teacher, gold, request.names, listener)
    featurizer = featurizer if featurizer.tables else _with_vectors(featurizer, teacher, text, listener)

    lesson, held = _labelled(text, wanted, budget, teacher, scheme, request, listener)
    weight = request.gold_weight or GOLD_WEIGHT
    corpus, supervision = mixed(lesson, scheme, gold.task.corpus if gold else None, weight, config.loss)
    task = Task(corpus, featurizer, config.hyperparameters, supervision=supervision, listener=listener)
    if gold:
        model = train_prepared(replace(gold, task=task), config)
    else:
        task = replace(task, measure="agreement", may_hold_out=False)
        model = train_prepared(
            Prepared(task, Validation(held) if held else None, {"train": corpus}, rules), config
        )
    # A folder's path is private.
    name = Path(teacher.name).resolve().name if Path(teacher.name).is_dir() else teacher.name
    model.metadata.config["teacher"] = {"name": name, "tokens": len(lesson.corpus.tokens)}
    if held:
        model.metadata.config["teacher"]["agreement"] = round(score_model(model, held).f1, 4)
    elif not gold:
        logger.warning("the held-out text has no entity, so agreement with the teacher was not measured")
    return model


def _distinct_text(
    request: Request, config: Config, gold: Prepared | None, listener: Listener
) -> tuple[Tokens, TokenizerRules]:
    """The text without repeats, and how raw text is to be cut."""
    is_cut = {*map(request.reading.kind_of, find_files(request.text))} <= {"tokens", "conll"}
    if config.tokenizer.sentences == "punkt" and not (gold or is_cut):
        raise ConfigError("tokenizer.sentences: punkt learns from a corpus; add --gold, or remove it")
    rules = gold.rules if gold else TokenizerRules(treebank=config.tokenizer.words == "treebank")
    text = read_text(request.text, request.reading, Tokenizer(rules))
    distinct = without_repeats(text)
    repeats, text = text.sentence_count - distinct.sentence_count, distinct
    dropped = f"; {repeats:,} more repeat others and are dropped" * bool(repeats)
    listener.note(f"text: {len(text):,} tokens in {text.sentence_count:,} sentences{dropped}")
    if is_cut and not gold:
        rules = learn_rules(Corpus.of(text), config.tokenizer)
    return text, rules


def _budget(request: Request, available: int) -> int:
    """How many tokens the teacher is to label."""
    budget = min(request.max_tokens or available, available)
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
    types = student_types(scheme.types, gold.task.corpus.spans.names if gold else None, names)
    for line in mismatches(taught_types(scheme.types, names), types):
        logger.warning(line)
    scheme.rename(names, types)
    return scheme


def _with_vectors(featurizer: Featurizer, teacher: Teacher, text: Tokens, listener: Listener) -> Featurizer:
    source = Source(teacher.fingerprint, teacher.vectors)
    table = subword_table(EmbeddingOptions(teacher.name), "", text.vocab.words, source)
    listener.note("{}: {:,} vectors of {} dimensions".format(teacher.name, *table.vectors.shape))
    return replace(featurizer, tables=[table])


def _labelled(
    text: Tokens,
    wanted: Bools,
    budget: int,
    teacher: Teacher,
    scheme: Scheme,
    request: Request,
    listener: Listener,
) -> tuple[PseudoLabels, Corpus | None]:
    """What to learn from and, without gold data, what to measure agreement on."""
    labeller = Labeller(teacher, budget, listener)
    lesson, held = Lessons(text, wanted, labeller, scheme).split(budget, hold_out=not request.gold)
    listener.note(
        f"The teacher labelled {labeller.fresh:,} tokens, and {labeller.cached:,} were in {labeller.path}."
    )
    if not lesson:
        raise ConfigError(f"--max-tokens {budget} is less than a sentence; allow more")
    if not len(lesson.corpus.spans.starts):
        raise DataError(f"{', '.join(request.text)}: the teacher found no entity there; give more text")
    return lesson, held.corpus if held and len(held.corpus.spans.starts) else None
