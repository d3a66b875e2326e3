"""Reads gold files and evaluates a model or a file of predictions on them, for the CLI and the API."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nerwin.data.corpus import Corpus, join
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import Spans, join_spans
from nerwin.errors import ConfigError
from nerwin.evaluation.analysis import Evaluation, analyse
from nerwin.evaluation.results import System
from nerwin.io.corpora import read_parts
from nerwin.io.predictions import read_predictions
from nerwin.model.model import Model
from nerwin.tagging.pipeline import Pipeline
from nerwin.tokenize.alignment import fit_to_spans, in_characters, retokenize, without_space_tokens
from nerwin.tokenize.tokenizer import Tokenizer


class NamedModel(NamedTuple):
    name: str
    model: Model

    def run(self, gold: Corpus) -> System:
        tagged = Pipeline(self.model, gold.tokens.vocab).predict(gold.tokens)
        return System(self.name, tagged.spans, self.model)


@dataclass(frozen=True)
class Evaluator:
    encoding: str = "utf-8"
    layout: LayoutOptions = field(default_factory=LayoutOptions)
    kind: str | None = None
    strict: bool = False
    against: NamedModel | None = None
    note: Callable[[str], None] = lambda summary: None  # is told how each file was read

    def of_model(self, scored: NamedModel, paths: Sequence[str]) -> Evaluation:
        tokenizer = Tokenizer(scored.model.rules)
        parts = read_parts(paths, self.encoding, self.layout, self.kind, tokenizer, self.strict)
        for part in parts:
            for summary in part.summaries:
                self.note(summary)
        models = [scored, self.against] if self.against else [scored]
        corpora, spans_by_part = zip(*(_tagged(part.corpus, models) for part in parts))
        sizes = [len(corpus.tokens) for corpus in corpora]
        systems = [
            System(named.name, join_spans(spans, sizes), named.model)
            for named, spans in zip(models, zip(*spans_by_part))
        ]
        other = systems[1] if self.against else None
        return analyse(join(corpora), systems[0], other)

    def of_predictions(self, path: str, gold_path: str | None) -> Evaluation:
        gold, predicted, summaries, notices, has_words = read_predictions(
            path, gold_path, self.encoding, self.layout, self.strict
        )
        if self.against and not has_words:
            raise ConfigError(f"{gold.files[0]}: has no tokens for {self.against.name} to tag")
        for summary in summaries:
            self.note(summary)
        other = self.against.run(gold) if self.against else None
        return analyse(gold, System(path, predicted), other, notices)


def _tagged(gold: Corpus, models: Sequence[NamedModel]) -> tuple[Corpus, list[Spans]]:
    """The gold data and each model's entities, on common tokens. Raw text is tagged as `tag` does it."""
    gold = without_space_tokens(gold)
    if gold.texts is None:
        return gold, [named.run(gold).spans for named in models]
    predictions = []
    for named in models:
        retokenized = retokenize(gold, Tokenizer(named.model.rules))
        predictions.append(in_characters(retokenized, named.run(retokenized).spans))
    return fit_to_spans(gold, predictions)
