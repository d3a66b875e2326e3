"""Reads the JSON that spaCy 2 trained on: documents of paragraphs of sentences of tokens with `ner` tags."""

from collections.abc import Iterator, Mapping, Sequence

from nerwin.io.annotated.examples import Findings, TaggedSentence, tagged_sentence
from nerwin.io.annotated.records import Json, JsonRecord, first_item, objects

_UNKNOWN_TAGS = ("-", None)


def recognises(fields: Json) -> bool:
    paragraph = first_item(fields.get("paragraphs"))
    return isinstance(paragraph, dict) and "sentences" in paragraph


def read(
    records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]
) -> Iterator[TaggedSentence]:
    """spaCy makes a document of each paragraph."""
    paragraphs = (
        (location, paragraph)
        for location, fields in records
        for paragraph in objects(fields.get("paragraphs"), "paragraphs", location)
    )
    for document, (location, paragraph) in enumerate(paragraphs):
        for sentence in objects(paragraph.get("sentences"), "sentences", location):
            with findings.record():
                tokens = objects(sentence.get("tokens"), "tokens", location)
                tags = [token.get("ner") for token in tokens]
                if any(tag in _UNKNOWN_TAGS for tag in tags):
                    findings.losses["sentences with unknown tags left out"] += 1
                elif tokens:
                    yield tagged_sentence(location, [token.get("orth") for token in tokens], tags, document)
