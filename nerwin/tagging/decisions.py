"""What lies behind the tags: each token's label, its best rival and its lead over that."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nerwin.formats.inputs.documents import Documents
from nerwin.model.confidence import best_rivals, probabilities
from nerwin.model.model import Model
from nerwin.tagging.predictor import Predictor
from nerwin.text.arrays import Floats, Ints
from nerwin.text.passages import LONGEST_PASSAGE, split_passages
from nerwin.text.tokens import Tagged, Tokens


class Decisions(NamedTuple):
    """Each array is (tokens,)."""

    tagged: Tagged
    labels: Ints
    rivals: Ints
    leads: Floats
    mentions: Floats  # what other mentions added to the lead


def decide(model: Model, predictor: Predictor, tokens: Tokens) -> Decisions:
    """`tokens` is not empty."""
    blocks = [_decide_block(predictor, block) for _, block in predictor.blocks(tokens)]
    labels, rivals, leads, mentions = map(np.concatenate, zip(*blocks))
    spans = predictor.decoder.spans(labels)
    weakest = np.minimum.reduceat(np.where(labels, leads, np.inf), spans.starts)
    tagged = Tagged(tokens, spans, probabilities(weakest, model.calibration))
    return Decisions(tagged, labels, rivals, leads, mentions)


def doubts_of(decisions: Decisions, model: Model) -> Floats:
    """For each token, about the chance that its label is wrong."""
    return 1 - probabilities(decisions.leads.astype(float), model.calibration)


def _decide_block(predictor: Predictor, tokens: Tokens) -> tuple[Ints, Ints, Floats, Floats]:
    alone = predictor.window_scores(tokens)
    predictor.add_mentions(scores := alone.copy(), tokens)
    labels = predictor.decoder.best_labels(scores, tokens.sentence_bounds)
    rivals, leads = best_rivals(scores, labels)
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
