"""Tags as people write them (`B-PER`, `b_per`, `PER-B`, `PER`, `3`), turned into numbered labels."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nerwin.errors import DataError, excerpt
from nerwin.formats.layout_options import LayoutOptions
from nerwin.formats.reading import LONGEST_TYPE, is_type_name
from nerwin.text.arrays import Ints
from nerwin.text.labels import BEGIN, END, INSIDE, ROLES, SINGLE

OUTSIDE_TAGS = ("O", "o", "0")
UNTYPED = "ENTITY"  # the type of tags that are only `B` and `I`

_ROLE_OF = dict(B=BEGIN, I=INSIDE, M=INSIDE, E=END, L=END, S=SINGLE, U=SINGLE, W=SINGLE)  # noqa: C408
_PREFIXED = re.compile(r"(?P<mark>[BIMELSUW])(?:[-_](?P<type>\S.*))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<type>.*\S)[-_](?P<mark>[BIMELSUW])", re.IGNORECASE)
_BARE = re.compile(r"(?![BI]-)(?P<mark>)(?P<type>(?=.*[^\W\d_]).+)")
_STACKED = re.compile(r"[|#;,+ ](?:[BIES]-|O\Z)|\A\[.*\]\Z")  # B-ORG|B-LOC, or a list


def is_marked(cell: str) -> bool:
    """Whether the cell is a tag that shows its place in an entity."""
    return bool(_PREFIXED.fullmatch(cell) or _SUFFIXED.fullmatch(cell))


def is_plainly_tag(cell: str) -> bool:
    """Whether the cell can hardly be anything but a tag."""
    return cell == "O" or (len(cell) > 2 and cell[:2] in ("B-", "I-"))


def type_of(tag: str) -> str:
    match = _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag)
    return (match["type"] or UNTYPED) if match else tag


def named_tags(options: LayoutOptions) -> dict[str, str]:
    """What each numeric tag stands for."""
    names = options.tag_names.split(",") if options.tag_names else []
    return {f"{number}{point}": name.strip() for number, name in enumerate(names) for point in ("", ".0")}


class TagSet(NamedTuple):
    labels: Ints  # for each distinct tag
    types: list[str]
    marks: set[str]  # the letters in use, such as B and I; none if the tags are bare types
    mended: list[int]  # the tags that were a slip for O


def read_tags(
    tags: Sequence[str], counts: Ints, options: LayoutOptions, place_of: Callable[[int], str]
) -> TagSet:
    """Reads a file's distinct tags in the one style that most of its tokens have."""
    names = named_tags(options)
    tags = [names.get(tag, tag).strip() for tag in tags]
    entities = [at for at, tag in enumerate(tags) if tag not in OUTSIDE_TAGS]

    def uses(style: re.Pattern[str]) -> int:
        return sum(int(counts[at]) for at in entities if style.fullmatch(tags[at]))

    style = max(_PREFIXED, _SUFFIXED, key=uses)
    if options.scheme == "bare" or (options.scheme is None and 2 * uses(style) < counts[entities].sum()):
        style = _BARE
    parts = {}
    for at in entities:
        match = style.fullmatch(tags[at]) if is_type_name(tags[at]) else None
        if not match or _STACKED.search(tags[at]):
            raise DataError(f"{place_of(at)}: {_fault(tags[at], style)}")
        parts[at] = match["mark"].upper(), match["type"] or UNTYPED
    types = sorted({name for _, name in parts.values()})
    firsts = {name: 1 + len(ROLES) * at for at, name in enumerate(types)}
    labels = np.zeros(len(tags), np.int32)
    for at, (mark, name) in parts.items():
        labels[at] = firsts[name] + _ROLE_OF.get(mark, INSIDE)
    mended = [at for at, tag in enumerate(tags) if tag in OUTSIDE_TAGS[1:]]
    return TagSet(labels, types, {mark for mark, _ in parts.values()} - {""}, mended)


def _fault(tag: str, style: re.Pattern[str]) -> str:
    if tag.removesuffix(".0").isdecimal():
        return f"the tag {excerpt(tag)} is a number; name each number with --tag-names, as in O,B-PER,I-PER"
    if _STACKED.search(tag):
        return f"{excerpt(tag)} is several tags in one; keep one for each token"
    if len(tag) > LONGEST_TYPE:
        return f"{excerpt(tag)} has over {LONGEST_TYPE} characters, too many for a tag"
    if not is_type_name(tag):
        return f"the tag {excerpt(tag)} holds a control character; remove it"
    example = {_PREFIXED: "B-PER", _SUFFIXED: "PER-B", _BARE: "PER"}[style]
    return f"{excerpt(tag)} is not a tag like the file's others, which have the form O or {example}"
