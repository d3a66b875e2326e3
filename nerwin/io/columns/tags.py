"""Turns tags as people write them (`B-PER`, `b_per`, `BPER`, `PER-B`, `PER`, `3`) into numbered labels.

A tag's *prefix* is the letter that gives its place in an entity, even where it is written last. A *style* is
a pattern that splits a tag into its prefix and its type. All of a file's tags must have one style.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nerwin.data.arrays import Ints
from nerwin.data.labels import BEGIN, END, INSIDE, SINGLE, LabelSet
from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import DataError, excerpt
from nerwin.io.reading import LONGEST_TYPE, is_type_name

_MISTYPED_OUTSIDE_TAGS = ("o", "0")
OUTSIDE_TAGS = ("O", *_MISTYPED_OUTSIDE_TAGS)
# What files without `O` write in its place. Beside `O`, these are types.
_OUTSIDE_WORD = re.compile(r"others?|none|out(side)?|null|nil|n/?a|no[nt]?[-_ ]?(entity|tag|label|ne)", re.I)
UNTYPED = "ENTITY"  # the type of tags that are only `B` and `I`

_ROLE_OF_PREFIX = {
    "B": BEGIN,
    "I": INSIDE,
    "M": INSIDE,
    "E": END,
    "L": END,
    "S": SINGLE,
    "U": SINGLE,
    "W": SINGLE,
}

_Style = re.Pattern[str]
_PREFIXED = re.compile(r"(?P<prefix>[BIMELSUW])(?:[-_](?P<type>\S.*))?", re.IGNORECASE)  # B-PER, B
_SUFFIXED = re.compile(r"(?P<type>.*\S)[-_](?P<prefix>[BIMELSUW])", re.IGNORECASE)  # PER-B
_BARE = re.compile(r"(?![BI]-)(?P<prefix>)(?P<type>(?=.*[^\W\d_]).+)")  # PER; it must hold a letter
_JOINED = re.compile(r"(?P<prefix>[BI])[\W_]?(?P<type>\w.*)", re.IGNORECASE)  # BPER, B.PER
_JOINED_CLOSING = re.compile(r"(?P<prefix>[BIMELSU])[\W_]?(?P<type>\w.*)", re.IGNORECASE)  # also EPER

_STACKED = re.compile(r"[|#;,+ ](?:[BIES]-|O\Z)|\A\[.*\]\Z")  # B-ORG|B-LOC, or a list
_ATTRIBUTE = re.compile(r"(?:\A|\|)[\w:]+=")  # as in CoNLL-U's SpaceAfter=No|name=B-PER
_LAST_PART = re.compile(r"[-_][^-_]+\Z")  # the `_A` of PARTY_A
_USUAL_TYPES = {"PER", "PERS", "PERSON", "LOC", "LOCATION", "ORG", "ORGANIZATION", "MISC", "GPE", "DATE"}
_MIN_JOINED_TYPE_LENGTH = 4  # BAND and LAND are not B-AND and L-AND
_FEW_TOKENS = 50  # so few can all be entities
_MAX_TYPES_WITHOUT_OUTSIDE = 100


def _match_affixed(cell: str) -> re.Match[str] | None:
    return _PREFIXED.fullmatch(cell) or _SUFFIXED.fullmatch(cell)


def has_prefix(cell: str) -> bool:
    """Whether the cell is a tag that shows its place in an entity, as `B-PER` and `PER-B` do."""
    return _match_affixed(cell) is not None


def is_plainly_tag(cell: str) -> bool:
    """Whether the cell can hardly be anything but a tag."""
    return cell == "O" or (cell.startswith(("B-", "I-")) and len(cell) > len("B-"))


def has_attributes(cell: str) -> bool:
    return bool(_ATTRIBUTE.search(cell))


def outside_word(counts: Mapping[str, int]) -> str | None:
    """The word, such as OTHER, that stands for no entity in a column without O."""
    if counts.get("O"):
        return None
    words = [tag for tag, count in counts.items() if count and _OUTSIDE_WORD.fullmatch(tag)]
    return max(words, key=lambda word: counts[word], default=None)


def is_bare(counts: Mapping[str, int]) -> bool:
    """Whether tags with these counts are types without prefixes."""
    entity_counts = {tag: count for tag, count in counts.items() if tag not in OUTSIDE_TAGS}
    return _find_style(entity_counts) is _BARE


def type_of(tag: str) -> str:
    match = _match_affixed(tag)
    if not match:
        return tag
    return match["type"] or UNTYPED


def named_tags(options: LayoutOptions) -> dict[str, str]:
    """What each numeric tag stands for. A data frame may write 3 as `3.0`."""
    if not options.tag_names:
        return {}
    names = {}
    for number, name in enumerate(options.tag_names.split(",")):
        names[f"{number}"] = name.strip()
        names[f"{number}.0"] = name.strip()
    return names


class TagSet(NamedTuple):
    labels: Ints  # (distinct tags,)
    types: list[str]
    prefixes: set[str]  # the letters in use, such as B and I; none if the tags are bare types
    mistyped: list[int]  # the tags that are a typo for O
    outside: str | None  # what the file writes in place of O
    faults: dict[int, str]  # why each stray tag cannot be read; its label is O


def read_tags(
    tags: Sequence[str],
    counts: Ints,
    options: LayoutOptions,
    place_of: Callable[[int], str],
    is_lenient: bool = False,
) -> TagSet:
    """Reads a file's distinct tags in the one style that most of its tokens have.

    `counts` has the number of tokens for each tag. `place_of` gives the first use of a tag, for messages.
    A tag that cannot be read is an error, unless `is_lenient` and most of the entities' tags can be.
    """
    names = named_tags(options)
    tags = [names.get(tag, tag).strip() for tag in tags]
    totals: Counter[str] = Counter()
    for tag, count in zip(tags, counts.tolist()):
        totals[tag] += count

    outside = _find_outside(totals)
    if outside:
        tags = ["O" if _normalized(tag) == _normalized(outside) else tag for tag in tags]
    entity_tags = {index: tag for index, tag in enumerate(tags) if tag not in OUTSIDE_TAGS}
    entity_counts = {tag: totals[tag] for tag in entity_tags.values()}

    style = _style_for_scheme(options.scheme, entity_counts)
    prefixes = {}
    type_names = {}
    faults = {}
    for index, tag in entity_tags.items():
        match = style.fullmatch(tag) if is_type_name(tag) else None
        if not match or _STACKED.search(tag) or has_attributes(tag):
            faults[index] = _fault(tag, style)
        else:
            prefixes[index] = match["prefix"].upper()
            type_names[index] = match["type"] or UNTYPED
    are_stray = counts[list(faults)].sum() < sum(entity_counts.values()) / 2
    if faults and not (is_lenient and are_stray):
        first = min(faults)
        raise DataError(f"{place_of(first)}: {faults[first]}")
    covers_every_token = sum(entity_counts.values()) == totals.total()
    if style is _BARE and options.scheme is None and covers_every_token:
        _check_types_without_outside(totals, lambda tag: place_of(tags.index(tag)))

    types = sorted(set(type_names.values()))
    type_ids = {name: type_id for type_id, name in enumerate(types)}
    labels = np.zeros(len(tags), np.int32)
    for index, name in type_names.items():
        role = _ROLE_OF_PREFIX.get(prefixes[index], INSIDE)
        labels[index] = LabelSet.label(type_ids[name], role)
    mistyped = [index for index, tag in enumerate(tags) if tag in _MISTYPED_OUTSIDE_TAGS]
    return TagSet(labels, types, set(prefixes.values()) - {""}, mistyped, outside, faults)


def _find_outside(counts: Counter[str]) -> str | None:
    """What stands for O: a word such as OTHER, or the commonest tag if it alone has no prefix."""
    word = outside_word(counts)
    if word or any(counts[tag] for tag in OUTSIDE_TAGS):
        return word
    commonest, *others = [tag for tag, count in counts.most_common() if count]
    others_have_prefixes = any(map(is_plainly_tag, others)) and all(map(_PREFIXED.fullmatch, others))
    if others_have_prefixes and counts[commonest] > counts[others[0]] and not has_prefix(commonest):
        return commonest
    return None


def _normalized(tag: str) -> str:
    """The same for `OTHER`, `Other.` and full-width letters."""
    return unicodedata.normalize("NFKC", tag).casefold().removesuffix(".")


def _style_for_scheme(scheme: str | None, counts: Mapping[str, int]) -> _Style:
    """The tags' style, given the scheme that the user has named, if any."""
    if scheme == "bare":
        return _BARE
    style = _find_style(counts)
    if style is _BARE and scheme is not None:
        return _commoner_affixed_style(counts)
    return style


def _find_style(counts: Mapping[str, int]) -> _Style:
    """How the entities' tags are written. Types such as PARTY_B, B_CELL and BRAND only resemble a style."""
    affixed = _commoner_affixed_style(counts)
    is_usual = _tokens_in_style(affixed, counts) >= sum(counts.values()) / 2
    if is_usual and _affixes_are_prefixes(affixed, counts):
        return affixed
    return _joined_style(counts) or _BARE


def _tokens_in_style(style: _Style, counts: Mapping[str, int]) -> int:
    return sum(count for tag, count in counts.items() if style.fullmatch(tag))


def _commoner_affixed_style(counts: Mapping[str, int]) -> _Style:
    return max(_PREFIXED, _SUFFIXED, key=lambda style: _tokens_in_style(style, counts))


def _affixes_are_prefixes(style: _Style, counts: Mapping[str, int]) -> bool:
    """Whether the letters before or after a hyphen or underscore belong to a scheme, not to the types."""
    parts = _split_tags(style, counts)
    if _continued_types(parts, "IEL"):
        return True
    types = {name for _, name in parts}
    fitting = [tag for tag in counts if style.fullmatch(tag)]
    others = counts.keys() - fitting
    if style is _PREFIXED:
        has_hyphen = any(tag[1:].startswith("-") for tag in fitting)
        return not others or has_hyphen or types <= _USUAL_TYPES

    for tag in others:
        stem = _LAST_PART.sub("", tag).upper()
        if stem != tag.upper() and stem in types:
            return False  # PARTY_A beside PARTY_B
    if types <= _USUAL_TYPES:
        return True
    if not any(prefix in "BI" for prefix, _ in parts):
        return False
    has_hyphen = any(tag[:-1].endswith("-") for tag in fitting)
    return has_hyphen or (len(types) > 1 and not others)


def _joined_style(counts: Mapping[str, int]) -> _Style | None:
    """The style of BPER and B.PER, if a type is a usual one or occurs with two of a scheme's letters."""
    parts = _split_tags(_JOINED_CLOSING, counts)
    closed_types = {name for name in _continued_types(parts, "EL") if len(name) >= _MIN_JOINED_TYPE_LENGTH}
    closes_usual_type = any(prefix in "ELSU" and name in _USUAL_TYPES for prefix, name in parts)
    style = _JOINED_CLOSING if closed_types or closes_usual_type else _JOINED

    certain_types = _USUAL_TYPES | _continued_types(parts, "I") | closed_types
    certain_tokens = 0
    for tag, count in counts.items():
        match = style.fullmatch(tag)
        if match and (match["type"].upper() in certain_types or tag.startswith(("B.", "I.", "B:", "I:"))):
            certain_tokens += count
    if certain_tokens > sum(counts.values()) / 2:
        return style
    if certain_tokens and all(map(style.fullmatch, counts)):
        return style
    return None


def _split_tags(style: _Style, counts: Mapping[str, int]) -> set[tuple[str, str]]:
    """The prefix and the type, in capitals, of each tag that has this style."""
    parts = set()
    for match in filter(None, map(style.fullmatch, counts)):
        name = match["type"] or UNTYPED
        parts.add((match["prefix"].upper(), name.upper()))
    return parts


def _continued_types(parts: set[tuple[str, str]], prefixes: str) -> set[str]:
    """The types that occur both with B and with one of these prefixes."""
    return {name for prefix, name in parts if prefix in prefixes and ("B", name) in parts}


def _check_types_without_outside(counts: Counter[str], place_of: Callable[[str], str]) -> None:
    """Refuses bare types that cover every token, if they look like words or one of them looks like O."""
    token_count = counts.total()
    if token_count <= _FEW_TOKENS:
        return
    type_count = sum(count > 0 for count in counts.values())
    commonest, commonest_count = counts.most_common(1)[0]
    if type_count > min(_MAX_TYPES_WITHOUT_OUTSIDE, token_count // 2):
        raise DataError(
            f"{place_of(commonest)}: the column has {type_count:,} different values, such as "
            f"{excerpt(commonest)}, and no O, so it does not hold entity tags"
        )
    if type_count > 1 and commonest_count > token_count / 2:
        raise DataError(
            f"{place_of(commonest)}: no token has the tag O, and most have {excerpt(commonest)}; "
            "if that means no entity, write O in its place; if it is a type, set the scheme to bare"
        )


def attributes_fault(cell: str) -> str:
    return (
        f"{excerpt(cell)} holds attributes, as CoNLL-U's MISC column does; tags among attributes "
        "are read only from the tenth column of CoNLL-U, as in NE=B-PER"
    )


def _fault(tag: str, style: _Style) -> str:
    """Why the tag cannot be read in the file's style."""
    if has_attributes(tag):
        return attributes_fault(tag)
    if tag.removesuffix(".0").isdecimal():
        return f"the tag {excerpt(tag)} is a number; name each number with --tag-names, as in O,B-PER,I-PER"
    if _STACKED.search(tag):
        return f"{excerpt(tag)} is several tags in one; keep one for each token"
    if len(tag) > LONGEST_TYPE:
        return f"{excerpt(tag)} has over {LONGEST_TYPE} characters, too many for a tag"
    if not is_type_name(tag):
        return f"the tag {excerpt(tag)} holds a control character; remove it"
    examples = {_PREFIXED: "B-PER", _SUFFIXED: "PER-B", _BARE: "PER"}
    example = examples.get(style, "BPER")
    return f"{excerpt(tag)} is not a tag like the file's others, which have the form O or {example}"
