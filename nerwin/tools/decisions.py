"""What lies behind the tags: each token's label, its best rival and its lead over that."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Floats, Ints
from nerwin.data.tokens import Tagged, Tokens
from nerwin.io.documents.parsing import Documents
from nerwin.model.confidence import probabilities, runner_ups
from nerwin.model.model import Model
from nerwin.tagging.pipeline import Pipeline
from nerwin.tokenize.passages import LONGEST_PASSAGE, split_passages


class Decisions(NamedTuple):
    """Each array is (tokens,)."""

    tagged: Tagged
    labels: Ints
    rivals: Ints
    leads: Floats
    mentions: Floats  # what other mentions added to the lead


def decide(model: Model, pipeline: Pipeline, tokens: Tokens) -> Decisions:
    """`tokens` is not empty."""
    blocks = [_decide_block(pipeline, block) for _, block in pipeline.blocks(tokens)]
    labels, rivals, leads, mentions = map(np.concatenate, zip(*blocks))
    spans = pipeline.decoder.spans(labels)
    weakest = np.minimum.reduceat(np.where(labels, leads, np.inf), spans.starts)
    tagged = Tagged(tokens, spans, probabilities(weakest, model.calibration))
    return Decisions(tagged, labels, rivals, leads, mentions)


def doubts_of(decisions: Decisions, model: Model) -> Floats:
    """For each token, about the chance that its label is wrong."""
    return 1 - probabilities(decisions.leads.astype(float), model.calibration)


def _decide_block(pipeline: Pipeline, tokens: Tokens) -> tuple[Ints, Ints, Floats, Floats]:
    alone = pipeline.window_scores(tokens)
    pipeline.add_mentions(scores := alone.copy(), tokens)
    labels = pipeline.decoder.best_labels(scores, tokens.sentence_bounds)
    rivals, leads = runner_ups(scores, labels)
    votes, rows = scores - alone, np.arange(len(labels))
    return labels, rivals, leads, votes[rows, labels] - votes[rows, rivals]


def in_passages(documents: Documents) -> Iterator[Documents]:
    """The documents as they are tagged: together, unless a record is so long that it needs cutting."""
    if not documents.files:
        return
    if documents.kind in ("text", "tokens", "conll") or max(map(len, documents.texts)) <= LONGEST_PASSAGE:
        yield documents
        return
    for at, (file, line, text) in enumerate(zip(documents.files, documents.lines, documents.texts)):
        offset, fields = 0, documents.fields[at : at + 1]
        for passage in split_passages([text]) if len(text) > LONGEST_PASSAGE else [text]:
            yield Documents(documents.kind, documents.text_field, [file], [line], [passage], [offset], fields)
            offset += len(passage)


def documents_of(texts: list[str], first: int = 0) -> Documents:
    """Texts from Python, with their numbers for lines."""
    return Documents("lines", "text", [""] * len(texts), list(range(first, first + len(texts))), texts)
