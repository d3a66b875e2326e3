"""Reads records whose spans count tokens: GLiNER's, with inclusive ends, and SpERT's, with exclusive ones."""

from collections.abc import Iterator, Mapping, Sequence

from nerwin.io.annotated.examples import Example, Findings, example_of_tokens, words_of
from nerwin.io.annotated.records import Json, JsonRecord, first_item
from nerwin.io.annotated.spans import read_spans


def recognises(fields: Json) -> bool:
    if isinstance(fields.get("tokenized_text"), list):
        return "ner" in fields
    has_text = any(isinstance(fields.get(key), str) for key in ("text", "sentence", "content"))
    span = first_item(fields.get("entities"))
    is_spert_span = isinstance(span, dict) and span.keys() >= {"type", "start", "end"}
    return is_spert_span and isinstance(first_item(fields.get("tokens")), str) and not has_text


def read(records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]) -> Iterator[Example]:
    for number, (location, fields) in enumerate(records):
        is_gliner = "tokenized_text" in fields
        token_key, span_key = ("tokenized_text", "ner") if is_gliner else ("tokens", "entities")
        values = fields.get(names.get("spans", span_key))
        if values is None:
            findings.skip("unannotated")
            continue
        with findings.record():
            words = words_of(fields.get(names.get("tokens", token_key)), location)
            spans = read_spans(values, location, names)
            if is_gliner:
                spans = [span._replace(end=span.end + 1) for span in spans]
            yield example_of_tokens(location, words, spans, document=number)
