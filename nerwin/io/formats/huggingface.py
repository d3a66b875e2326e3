"""Reads records with a list of tokens and a list of tags, as Hugging Face's datasets have them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from nerwin.errors import excerpt
from nerwin.io.annotated.examples import HINTS, Findings, TaggedSentence, tagged_sentence, whole_number
from nerwin.io.annotated.records import Json, JsonRecord, first_item
from nerwin.io.annotated.spans import is_span
from nerwin.io.columns.profile import plain_name
from nerwin.io.columns.tags import has_prefix, is_plainly_tag
from nerwin.io.formats.span_lists import USUAL_SPAN_KEYS
from nerwin.io.reading import MOST_LAYERS

# Names as `plain_name` gives them, in order of preference.
_TOKEN_KEYS = ("tokens", "words", "token", "word", "chars", "tokenizedtext", "sentence", "sentences", "text")
_TAG_KEYS = ("nertags", "nerlabels", "nertag", "ner", "tags", "labels", "tag", "label")
_SYNTAX_KEYS = ("pos", "upos", "xpos", "chunk")  # the starts of names
_KEYS_OF_TOOLS = ("annotation_id", "_input_hash", "Comments")
_SAMPLED_RECORDS = 200


def recognises(fields: Json) -> bool:
    """`tag` and the annotation tools pass old lists through, so beside those their own spans count."""
    if any(key in fields for key in _KEYS_OF_TOOLS):
        return False
    if "text" in fields and any(is_span(first_item(fields.get(key))) for key in USUAL_SPAN_KEYS):
        return False
    return any(_token_key(fields, key) for key in _tag_keys(fields))


def _items(value: Any) -> Any:
    """A list may be written as one string with spaces."""
    return value.split() if isinstance(value, str) else value


def _tag_keys(fields: Json) -> list[str]:
    """The fields that may hold this record's tags."""
    keys = []
    for key, value in fields.items():
        if isinstance(value, str) and "O" not in value and "-" not in value:
            continue
        tags = _items(value)
        if type(first_item(tags)) not in (str, int):
            continue
        name = plain_name(str(key))
        are_plain = all(isinstance(tag, str) and (tag == "O" or has_prefix(tag)) for tag in tags)
        are_plain = are_plain and any(map(is_plainly_tag, tags))
        if isinstance(value, str):
            is_tags = are_plain and len(tags) > 1
        elif len(tags) == 1 and isinstance(tags[0], str) and not are_plain:
            is_tags = False  # a category of the whole text
        else:
            is_tags = are_plain or name in _TAG_KEYS or name.endswith("nertags")
        if is_tags and name not in _TOKEN_KEYS and not name.startswith(_SYNTAX_KEYS):
            keys.append(key)
    return keys[:MOST_LAYERS]


def _token_key(fields: Json, tag_key: str) -> str | None:
    """The field that has a word for each tag."""
    tags = _items(fields.get(tag_key))
    has_named_tags = isinstance(first_item(tags), str) and any(map(is_plainly_tag, map(str, tags)))
    keys = {plain_name(str(key)): key for key in reversed(list(fields)) if key != tag_key}
    for name in _TOKEN_KEYS:
        value = fields.get(keys[name]) if name in keys else None
        if isinstance(first_item(value), str):
            return keys[name]
        if isinstance(value, str) and has_named_tags and len(value.split()) == len(tags):
            return keys[name]
    return None


def _find_keys(records: Sequence[JsonRecord], names: Mapping[str, str]) -> tuple[str, str, list[str]]:
    """The fields of the tokens, of the tags, and of other tags."""
    filled = (fields for _, fields in records if "tags" in names or _tag_keys(fields))
    sample = list(islice(filled, _SAMPLED_RECORDS))
    candidates = list(dict.fromkeys(key for fields in sample for key in _tag_keys(fields)))
    by_name = {plain_name(str(key)): key for key in reversed(candidates)}  # the first of a name wins
    preferred = [by_name[name] for name in _TAG_KEYS if name in by_name]
    tag_key = names.get("tags") or next(iter(preferred + candidates), None)
    token_keys = (_token_key(fields, tag_key) for fields in sample) if tag_key else ()
    token_key = names.get("tokens") or next(filter(None, token_keys), None)
    if not tag_key or not token_key:
        location, fields = records[0]
        raise location.error(
            f"found no tokens and tags among the fields {excerpt(list(fields))}; "
            "name them with --fields or data.layout.fields, as in tokens=words,tags=labels"
        )
    return token_key, tag_key, [key for key in candidates if key not in (token_key, tag_key)][:MOST_LAYERS]


def read(
    records: Sequence[JsonRecord], findings: Findings, names: Mapping[str, str]
) -> Iterator[TaggedSentence]:
    """Each record is a document of its own, as a dataset may be shuffled, unless `convert` wrote it."""
    token_key, tag_key, other_keys = _find_keys(records, names)
    findings.layout.append(f"tokens in {excerpt(token_key)}, tags in {excerpt(tag_key)}")
    for location, fields in records:
        words = _items(fields.get(token_key))
        tags = _items(fields.get(tag_key))
        if words == ["-DOCSTART-"] or (not words and not tags and token_key in fields):
            continue
        hints = fields.get(HINTS)
        document = whole_number(hints.get("document")) if isinstance(hints, dict) else None
        with findings.record():
            if words is None or tags is None:
                raise location.error(f"has no {excerpt(token_key if words is None else tag_key)}")
            sentence = tagged_sentence(location, words, tags, document)
            for key in other_keys:
                layer = _items(fields.get(key))
                fits = isinstance(layer, list) and len(layer) == len(words)
                own_tags = map(str, layer) if fits else ["O"] * len(words)
                findings.unused_layers[excerpt(key)] += own_tags
            yield sentence
