"""From corpora to a finished model: train, keep the best epoch, finish; without dev, hold out and refit."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from nerwin.evaluation.scores import Scores, score
from nerwin.model.blas import one_blas_thread
from nerwin.model.features import Featurizer
from nerwin.model.model import Model
from nerwin.model.network import Network
from nerwin.tagging.predictor import Predictor
from nerwin.text.arrays import Ints, ranges
from nerwin.text.corpus import Corpus
from nerwin.training import holdout
from nerwin.training.examples import make_examples
from nerwin.training.finishing import Finish, fit_finish
from nerwin.training.initial import inherit, random_network
from nerwin.training.loop import Epoch, Step, Trainer
from nerwin.training.options import Recipe
from nerwin.training.progress import Listener
from nerwin.training.regularizers import PENALISED
from nerwin.training.supervision import Supervision

# A small held-out share favours some early epoch by chance, and too few epochs cost more than too many.
_NOISE = 0.4  # of F1, over the root of the number of entities


@dataclass
class Task:
    """What is to be learned. The corpus's types start with those of `base`."""

    corpus: Corpus
    featurizer: Featurizer  # before this corpus's features are added
    recipe: Recipe
    base: Model | None = None
    supervision: Supervision = field(default_factory=Supervision)
    listener: Listener = field(default_factory=Listener)
    measure: str = "dev F1"  # what a score on dev is called
    may_hold_out: bool = True  # where there is no dev

    def part(self, sentences: Ints) -> "Task":
        bounds = self.corpus.tokens.sentence_bounds
        supervision = self.supervision.of_tokens(ranges(bounds[sentences], bounds[sentences + 1]))
        return replace(self, corpus=self.corpus.select(sentences), supervision=supervision)

    def holding_out(self) -> "tuple[Task, Corpus] | None":
        """The task less a share of its best labels, and that share. None if either would have no entity."""
        tokens = self.corpus.tokens
        trusted = self.supervision.are_trusted(tokens.sentence_bounds[:-1])
        held = holdout.held_sentences(tokens, trusted, np.random.default_rng(self.recipe.training.seed))
        rest, held_out = self.part((~held).nonzero()[0]), self.corpus.select((held & trusted).nonzero()[0])
        if not (len(rest.corpus.spans.starts) and len(held_out.spans.starts)):
            return None
        sizes = held_out.tokens.sentence_count, np.count_nonzero(trusted)
        self.listener.note("No dev file: holding out {:,} of {:,} sentences.".format(*sizes))
        return rest, held_out


def score_model(model: Model, corpus: Corpus) -> Scores:
    return score(corpus.spans, Predictor(model, corpus.tokens.lexicon).predict(corpus.tokens).spans)


def fit(task: Task, dev: Corpus | None) -> Model:
    with one_blas_thread:  # which also gives the same bytes on any number of cores
        if dev:
            return _fit_with_dev(task, dev)
        return _fit_with_holdout(task) if task.may_hold_out else _fit_unscored(task)


def _fit_unscored(task: Task) -> Model:
    return Finish(task.recipe.loss.safe_lead).apply(_last_epoch(task, task.recipe.training.epochs))


def _fit_with_dev(task: Task, dev: Corpus) -> Model:
    best, epoch = _best_epoch(task, dev, noise=0)
    task.listener.note(f"Keeping epoch {epoch}, which has the best {task.measure}.")
    return fit_finish(best, dev, task.recipe.loss.safe_lead).apply(best)


def _fit_with_holdout(task: Task) -> Model:
    unit, note = task.recipe.loss.safe_lead, task.listener.note
    if not (parts := task.holding_out()):
        note("No dev file, and too few entities to hold some out: training on everything, with no score.")
        return _fit_unscored(task)
    trial, held_out = parts
    noise = _NOISE / len(held_out.spans.starts) ** 0.5
    best, epochs = _best_epoch(replace(trial, measure="held-out F1"), held_out, noise)
    finish = fit_finish(best, held_out, unit)
    best.record.scores["held-out"] = score_model(finish.apply(best), held_out).to_json()
    note(f"Refitting on everything for {epochs} epoch{'s' * (epochs > 1)}.")
    model = _last_epoch(task, epochs)
    return finish.apply(replace(model, record=replace(best.record, zero_share=model.record.zero_share)))


def _best_epoch(task: Task, dev: Corpus, noise: float) -> tuple[Model, int]:
    """The last epoch whose F1 is within `noise` of the best so far."""
    options, history, best_f1, chosen = task.recipe.training, [], -1.0, 0
    for number, (model, figures) in enumerate(_epochs(task, options.epochs), 1):
        history.append(figures | {"f1": score_model(model, dev).f1})
        task.listener.epoch(history[-1], task.measure)
        if history[-1]["f1"] >= best_f1 - noise:
            best, chosen = model, number
        if history[-1]["f1"] > best_f1 - noise or best_f1 == 0:
            best_f1, last_gain = max(best_f1, history[-1]["f1"]), number
        elif number - last_gain >= options.patience:
            break
    best.record.epochs = history
    return _with_zero_share(best), chosen


def _last_epoch(task: Task, count: int) -> Model:
    for model, figures in _epochs(task, count):  # noqa: B007
        task.listener.epoch(figures, "")
    return _with_zero_share(model)


def _with_zero_share(model: Model) -> Model:
    arrays = [array for name, array in model.network.weights.items() if name in PENALISED]
    model.record.zero_share = 1 - sum(map(np.count_nonzero, arrays)) / sum(array.size for array in arrays)
    return model


def _epochs(task: Task, count: int) -> Iterator[tuple[Model, dict[str, float]]]:
    recipe, types = task.recipe, list(task.corpus.spans.names)
    rng = np.random.default_rng(recipe.training.seed)
    examples = make_examples(task.corpus, task.featurizer, recipe.model.window, recipe.training.caseless, rng)
    if (shares := task.supervision.weights) is not None:
        examples.shares *= (shares / shares.max())[examples.tokens]
    network = random_network(examples.featurizer, len(types), recipe.model, rng)
    if task.base:
        inherit(network, examples.featurizer, task.base)
    trainer = Trainer(network, examples, recipe, rng, task.supervision)
    for number in range(1, count + 1):
        for progress in trainer.epoch():
            match progress:
                case Step(done):
                    task.listener.step(number, done)
                case Epoch(loss, inside_margin, visited, weights):
                    figures = {
                        "epoch": number,
                        "loss": loss,
                        "inside_margin": inside_margin,
                        "visited": visited,
                    }
                    yield Model(types, examples.featurizer, Network(weights, network.activation)), figures
