"""Recognises doccano's JSONL. It is read like any text with a list of spans, but counts UTF-16 units."""

from nerwin.io.annotated.records import Json, first_item
from nerwin.io.formats.prodigy import has_prodigy_answer
from nerwin.io.formats.span_lists import USUAL_SPAN_KEYS, is_doccano_label, read

__all__ = ["read", "recognises"]


def recognises(fields: Json) -> bool:
    if has_prodigy_answer(fields):
        return False
    if is_doccano_label(fields, "label"):
        return True
    spans = [first_item(fields.get(key)) for key in USUAL_SPAN_KEYS]
    return any(
        isinstance(span, list) or (isinstance(span, dict) and "start_offset" in span) for span in spans
    )
