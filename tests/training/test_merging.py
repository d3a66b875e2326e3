from dataclasses import replace

import numpy as np
from conftest import ROOT

from nerwin.config import load_config
from nerwin.tagging.pipeline import Pipeline
from nerwin.tools.train.preparation import prepare
from nerwin.training.ensemble import train_ensemble
from nerwin.training.merging import merge
from nerwin.training.progress import Listener
from nerwin.training.task import Fold


def test_the_merged_network_is_one_of_their_size_that_follows_their_mean_on_new_text():
    prepared = prepare(load_config(ROOT / "configs/default.yaml"), Listener())
    task, tokens = prepared.task, prepared.corpora["test"].tokens
    ensemble = train_ensemble(task, [Fold()] * 3, epochs=2, measure="")
    networks = [model.network for model in ensemble.models]
    merged = merge(
        networks, ensemble.examples, task.hyperparameters, np.random.default_rng(0), lambda done: None
    )
    assert merged.options == networks[0].options

    def scores(network):
        return Pipeline(replace(ensemble.models[0], network=network), tokens.vocab).window_scores(tokens)

    of_mean = sum(map(scores, networks)).argmax(axis=1)
    *members, student = [(scores(network).argmax(axis=1) != of_mean).sum() for network in (*networks, merged)]
    assert student < 0.8 * np.mean(members)
