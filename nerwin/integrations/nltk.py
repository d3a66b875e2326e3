"""An NLTK chunk parser that takes the place of `ne_chunk`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from nltk import Tree
from nltk.chunk import ChunkParserI, ChunkScore

from nerwin.api import load
from nerwin.api.tagger import Tagger, refuse_table
from nerwin.errors import ConfigError, suggest

Token = str | Sequence[str]  # a word, or a word and its POS tag

BATCH_SENTENCES = 1000


class Chunker(ChunkParserI):  # type: ignore[misc]
    """`model` is a tagger or the path of one. `labels` renames types, and `binary` calls them all NE."""

    def __init__(
        self,
        model: Tagger | str | os.PathLike[str] | None = None,
        *,
        binary: bool = False,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.tagger = model if isinstance(model, Tagger) else load(model)
        renamed = {} if labels is None else labels
        types = self.tagger.labels
        for name in renamed:
            if name not in types:
                raise ConfigError(f"labels: the model has no type {name!r}; {suggest(name, types)}")
        self._labels = {name: "NE" if binary else renamed.get(name, name) for name in types}

    def parse(self, tokens: Iterable[Token]) -> Tree:
        """A tree `S` of the tokens as they were given, with a subtree for each entity."""
        return next(self.parse_sents([tokens]))

    def parse_one(self, tokens: Iterable[Token]) -> Tree:
        return self.parse(tokens)

    def parse_all(self, tokens: Iterable[Token]) -> list[Tree]:
        return [self.parse(tokens)]

    def parse_sents(self, sentences: Iterable[Iterable[Token]]) -> Iterator[Tree]:
        """`parse` of each sentence, lazily and in batches."""
        refuse_table(sentences, "parse_sents")
        unread = map(_listed, sentences)
        while batch := list(islice(unread, BATCH_SENTENCES)):
            tags = self.tagger.tag_tokens(map(_words, batch))
            yield from map(self._tree, batch, tags)

    def accuracy(self, gold: Iterable[Tree]) -> ChunkScore:
        """Scores the chunker against trees, whose leaves need no POS tags."""
        trees = [_with_pairs(tree) for tree in gold]
        predictions = self.parse_sents(tree.leaves() for tree in trees)
        score = ChunkScore()
        for tree, predicted in zip(trees, predictions):
            score.score(tree, predicted)
        return score

    def _tree(self, tokens: list[Token], tags: list[str]) -> Tree:
        children: list[Any] = []
        for token, tag in zip(tokens, tags):
            if tag == "O":
                children.append(token)
            elif tag.startswith("B-"):
                children.append(Tree(self._labels[tag.removeprefix("B-")], [token]))
            else:
                children[-1].append(token)
        return Tree("S", children)


def _listed(tokens: Iterable[Token]) -> list[Token]:
    if isinstance(tokens, str):
        raise TypeError("a sentence must be a list of tokens; for raw text, call the tagger's tag")
    refuse_table(tokens, "parse")
    return list(tokens)


def _words(tokens: list[Token]) -> list[str]:
    return [token if isinstance(token, str) else token[0] for token in tokens]


def _with_pairs(node: Any) -> Any:
    """The tree with a (word, POS tag) pair at each leaf, as `ChunkScore` expects."""
    if isinstance(node, Tree):
        return Tree(node.label(), list(map(_with_pairs, node)))
    return (node, "") if isinstance(node, str) else node
