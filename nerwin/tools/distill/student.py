"""All that a student has whoever teaches it: gold data, text, a budget of tokens, and word vectors."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from nerwin.config import Config, load_student_config
from nerwin.config.presets import preset_path
from nerwin.config.schema import TrainingData
from nerwin.data.arrays import Bools, Ints
from nerwin.data.corpus import Corpus
from nerwin.data.duplicates import sentence_keys
from nerwin.data.tokens import Tokens
from nerwin.embeddings.counts import learn_vectors
from nerwin.embeddings.reduction import EmbeddingOptions, subword_table
from nerwin.embeddings.source import Source
from nerwin.errors import ConfigError, DataError
from nerwin.features.featurizer import Featurizer
from nerwin.io.input_files import find_files
from nerwin.tagging.blas import one_blas_thread
from nerwin.tokenize.learning import learn_rules
from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer
from nerwin.tools.check import shared_sentences
from nerwin.tools.distill.language import Language, language_of
from nerwin.tools.distill.pool import Pool, read_pool
from nerwin.tools.distill.pseudo_labels import GOLD_WEIGHT, Labeller, PseudoLabels, with_gold
from nerwin.tools.distill.request import Request
from nerwin.tools.distill.sampling import Sampler
from nerwin.tools.train.preparation import Prepared, featurizer_for, prepare
from nerwin.training.losses import CrossEntropy
from nerwin.training.progress import Listener
from nerwin.training.task import Task

logger = logging.getLogger(__name__)

# Without gold data, the teacher's labels are all that the student learns from and is measured on.
FEWEST_TOKENS = 1_000
FEW_TOKENS = 50_000
_MOST_COUNTED_SENTENCES = 150_000  # give the word vectors where there are no pretrained ones


@dataclass(frozen=True)
class Student:
    request: Request
    config: Config
    listener: Listener
    gold: Prepared | None
    pool: Pool
    is_new: Bools  # for each sentence of the pool, whether the gold data lacks it
    budget: int  # how many tokens the teacher is to label
    rules: TokenizerRules
    featurizer: Featurizer

    @classmethod
    def read(cls, request: Request, config: Config, listener: Listener) -> "Student":
        train = tuple(map(TrainingData, request.gold))
        config = replace(
            config, data=replace(config.data, train=train, dev=tuple(request.dev), unlabelled=())
        )
        gold = prepare(config, listener) if request.gold else None
        pool, rules = _read_pool(request, config, gold, listener)
        is_new = _not_in_gold(pool.tokens, gold)
        if not is_new.any():
            raise DataError(f"{', '.join(request.text)}: every sentence is in the gold data; give other text")
        budget = _budget(request, int(np.diff(pool.tokens.sentence_bounds)[is_new].sum()))
        featurizer = (
            gold.task.featurizer if gold else featurizer_for(config, pool.tokens, rules, None, listener)
        )
        return cls(request, config, listener, gold, pool, is_new, budget, rules, featurizer)

    @property
    def gold_types(self) -> list[str] | None:
        return list(self.gold.task.corpus.spans.names) if self.gold else None

    @property
    def language(self) -> Language:
        return language_of(self.pool.tokens)

    @property
    def learns_distribution(self) -> bool:
        return isinstance(self.config.loss, CrossEntropy)

    def with_vectors(self, teacher: str, own: Source | None, may_download: bool) -> "Student":
        """The config's vectors; else those of the language; else the teacher's `own`; else the text's."""
        if self.featurizer.tables:
            return self
        config = self.config
        corpora = self.gold.corpora.values() if self.gold else []
        texts = [self.pool.tokens, *(corpus.tokens for corpus in corpora)]
        words = list(dict.fromkeys(word for text in texts for word in text.vocab.words))
        if may_download:
            language = self.language
            self.listener.note(
                f"The text is {language.description}, so the student gets the vectors of `{language.preset}`."
            )
            config = replace(config, embeddings=load_student_config(preset_path(language.preset)).embeddings)
            tables = [subword_table(options, config.data.encoding, words) for options in config.embeddings]
        elif own:
            tables = [subword_table(EmbeddingOptions(teacher), "", words, own)]
            rows, dimensions = tables[0].vectors.shape
            self.listener.note(f"{teacher}: {rows:,} vectors of {dimensions} dimensions")
        else:
            counted = np.arange(min(self.pool.tokens.sentence_count, _MOST_COUNTED_SENTENCES))
            with one_blas_thread:
                table = learn_vectors(self.pool.tokens.select(counted).with_own_vocab())
            tables = [table] if table else []
        return replace(self, config=config, featurizer=replace(self.featurizer, tables=tables))

    def choose_sentences(self, labeller: Labeller) -> tuple[Ints, Ints]:
        """What to learn from and, without gold data, what to measure agreement on."""

        def label(sentences: Ints) -> Corpus:
            return labeller.label(sentences).corpus

        sampler = Sampler(self.pool.tokens, self.is_new, label)
        training, held_out = sampler.split(self.budget, hold_out=not self.gold)
        if not len(training):
            raise ConfigError(f"--max-tokens {self.budget} is less than a sentence; allow more")
        return training, held_out

    def task_with_gold(self, gold: Task, labelled: PseudoLabels) -> Task:
        weight = GOLD_WEIGHT if self.request.gold_weight is None else self.request.gold_weight
        return with_gold(replace(gold, featurizer=self.featurizer), labelled, weight)


def _read_pool(
    request: Request, config: Config, gold: Prepared | None, listener: Listener
) -> tuple[Pool, TokenizerRules]:
    """The text, and the student's tokenizer rules."""
    kinds = {request.reading.kind_of(file) for file in find_files(request.text)}
    is_tokenized = kinds <= {"tokens", "conll"}
    if config.tokenizer.sentences == "punkt" and not (gold or is_tokenized):
        raise ConfigError("tokenizer.sentences: punkt learns from a corpus; add --gold, or remove it")
    rules = gold.rules if gold else TokenizerRules(treebank=config.tokenizer.words == "treebank")
    pool = read_pool(request.text, request.reading, Tokenizer(rules))
    note = f"text: {len(pool.tokens):,} tokens in {pool.tokens.sentence_count:,} sentences"
    if pool.repeats:
        note += f"; {pool.repeats:,} more repeat others and are dropped"
    listener.note(note)
    if is_tokenized and not gold:
        rules = learn_rules(Corpus.of(pool.tokens), config.tokenizer)
    return pool, rules


def _not_in_gold(text: Tokens, gold: Prepared | None) -> Bools:
    is_new = np.ones(text.sentence_count, bool)
    for corpus in gold.corpora.values() if gold else []:
        is_new[shared_sentences(corpus.tokens, sentence_keys(corpus.tokens), text)] = False
    return is_new


def _budget(request: Request, available: int) -> int:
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
