"""Reads gold data and evaluates a model or another system's predictions on it, for the CLI and the API."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nerwin.data.corpus import Corpus, join
from nerwin.data.layout_options import LayoutOptions
from nerwin.data.tokens import Spans, join_spans
from nerwin.data.type_map import TypeMap
from nerwin.errors import ConfigError
from nerwin.evaluation.analysis import Evaluation, analyse
from nerwin.evaluation.offsets import in_gold_text, with_text
from nerwin.evaluation.results import System
from nerwin.io.in_memory import InMemory, Labelled, read_labelled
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

    @property
    def training_map(self) -> dict[str, str]:
        """The `data.map` that it was trained with."""
        data = self.model.metadata.config.get("data") or {}
        new_names = data.get("map")
        return new_names if isinstance(new_names, dict) else {}


@dataclass(frozen=True)
class Evaluator:
    encoding: str = "utf-8"
    layout: LayoutOptions = field(default_factory=LayoutOptions)
    kind: str | None = None
    strict: bool = False
    against: NamedModel | None = None
    note: Callable[[str], None] = lambda summary: None  # is told how each file was read
    type_map: TypeMap = field(default_factory=TypeMap)  # applies to the gold data and to all predictions

    def of_model(self, scored: NamedModel, gold_data: Labelled, are_own: bool = False) -> Evaluation:
        """`are_own` says that the files are those of the model's config."""
        tokenizer = Tokenizer(scored.model.rules)
        parts = read_labelled(gold_data, self.encoding, self.layout, self.kind, tokenizer, self.strict)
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
        gold = join(corpora)
        known_types = _all_types(gold, systems)
        gold = self._training_map(scored, gold.spans, are_own).corpus(gold)
        if self.against:
            other = systems[1]
            as_trained = self._training_map(scored, other.spans, are_own=False)
            systems[1] = other._replace(spans=as_trained.spans(other.spans))
        return self._analysed(gold, systems, known_types=known_types)

    def of_predictions(
        self, given: Labelled, gold_data: Labelled | None, field: str | None = None
    ) -> Evaluation:
        """`field` names the field that holds the predictions, if they are records."""
        gold, predicted, by_position, summaries, notices, has_words = read_predictions(
            given, gold_data, self.encoding, self.layout, self.strict, self.kind, field
        )
        if self.against and not has_words:
            raise ConfigError(f"{gold.files[0]}: has no tokens for {self.against.name} to tag")
        for summary in summaries:
            self.note(summary)
        models = [self.against] if self.against else []
        if by_position:
            spans = [predicted.spans, *(named.run(gold).spans for named in models)]
        else:
            gold = without_space_tokens(gold)
            theirs, warnings = in_gold_text(predicted, gold)
            notices += warnings
            ours = [_in_characters(gold, named) for named in models]
            gold, spans = fit_to_spans(with_text(gold), [theirs, *ours])
        name = given.name if isinstance(given, InMemory) else given[0]
        others = (System(named.name, own, named.model) for named, own in zip(models, spans[1:]))
        return self._analysed(gold, [System(name, spans[0]), *others], notices)

    def _training_map(self, scored: NamedModel, spans: Spans, are_own: bool) -> TypeMap:
        """Gives the types of gold data, or of another model, the names that they had in training.

        Unless they are from the model's own files, they may have the model's names already. Those are then
        left alone, and so are the types that the user renames.
        """
        new_names = {old: new for old, new in scored.training_map.items() if old in spans.names}
        if not are_own:
            left_alone = {*scored.model.types, *self.type_map.new_names}
            new_names = {old: new for old, new in new_names.items() if old not in left_alone}
        if new_names:
            pairs = ", ".join(f"{old}={new}" for old, new in new_names.items())
            self.note(f"types are renamed as they were for training {scored.name}: {pairs}")
        return TypeMap(new_names, option_names=(f"{scored.name}: data.map", ""))

    def _analysed(
        self,
        gold: Corpus,
        systems: Sequence[System],
        notices: Sequence[str] = (),
        known_types: Sequence[str] = (),
    ) -> Evaluation:
        """Scores the first system, and compares it with the second if there is one."""
        self.type_map.check(known_types or _all_types(gold, systems), "this evaluation")
        gold = self.type_map.corpus(gold)
        scored, *others = (system._replace(spans=self.type_map.spans(system.spans)) for system in systems)
        return analyse(gold, scored, others[0] if others else None, notices)


def _all_types(gold: Corpus, systems: Sequence[System]) -> list[str]:
    return sorted({*gold.spans.names, *(name for system in systems for name in system.spans.names)})


def _tagged(gold: Corpus, models: Sequence[NamedModel]) -> tuple[Corpus, list[Spans]]:
    """The gold data and each model's entities, on common tokens. Raw text is tagged as `tag` does it."""
    gold = without_space_tokens(gold)
    if gold.texts is None:
        return gold, [named.run(gold).spans for named in models]
    return fit_to_spans(gold, [_in_characters(gold, named) for named in models])


def _in_characters(gold: Corpus, named: NamedModel) -> Spans:
    """The model's entities, as character positions in `with_text(gold)`."""
    if gold.texts is not None:
        gold = retokenize(gold, Tokenizer(named.model.rules))
    return in_characters(with_text(gold), named.run(gold).spans)
