"""Tags as people write them (`B-PER`, `b_per`, `BPER`, `PER-B`, `PER`, `3`), turned into numbered labels."""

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

OUTSIDE_TAGS = ("O", "o", "0")
# What files without `O` write in its place. Beside `O`, these are types.
_OUTSIDE_WORD = re.compile(r"others?|none|out(side)?|null|nil|n/?a|no[nt]?[-_ ]?(entity|tag|label|ne)", re.I)
UNTYPED = "ENTITY"  # the type of tags that are only `B` and `I`

_ROLE_OF = dict(B=BEGIN, I=INSIDE, M=INSIDE, E=END, L=END, S=SINGLE, U=SINGLE, W=SINGLE)  # noqa: C408
_PREFIXED = re.compile(r"(?P<mark>[BIMELSUW])(?:[-_](?P<type>\S.*))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<type>.*\S)[-_](?P<mark>[BIMELSUW])", re.IGNORECASE)
_BARE = re.compile(r"(?![BI]-)(?P<mark>)(?P<type>(?=.*[^\W\d_]).+)")
_JOINED = re.compile(r"(?P<mark>[BI])[\W_]?(?P<type>\w.*)", re.IGNORECASE)  # BPER, B.PER
_JOINED_CLOSING = re.compile(r"(?P<mark>[BIMELSU])[\W_]?(?P<type>\w.*)", re.IGNORECASE)
_STACKED = re.compile(r"[|#;,+ ](?:[BIES]-|O\Z)|\A\[.*\]\Z")  # B-ORG|B-LOC, or a list
_ATTRIBUTE = re.compile(r"(?:\A|\|)[\w:]+=")  # as in CoNLL-U's SpaceAfter=No|name=B-PER
_USUAL_TYPES = {"PER", "PERS", "PERSON", "LOC", "LOCATION", "ORG", "ORGANIZATION", "MISC", "GPE", "DATE"}
_FEW_TOKENS = 50  # so few can all be entities
_MOST_TYPES_WITHOUT_OUTSIDE = 100


def has_prefix(cell: str) -> bool:
    """Whether the cell is a tag that shows its place in an entity."""
    return bool(_PREFIXED.fullmatch(cell) or _SUFFIXED.fullmatch(cell))


def is_plainly_tag(cell: str) -> bool:
    """Whether the cell can hardly be anything but a tag."""
    return cell == "O" or (len(cell) > 2 and cell[:2] in ("B-", "I-"))


def has_attributes(cell: str) -> bool:
    return bool(_ATTRIBUTE.search(cell))


def outside_word(counts: Mapping[str, int]) -> str | None:
    """The word, such as OTHER, that stands for no entity in a column without O."""
    if counts.get("O"):
        return None
    words = [tag for tag, count in counts.items() if count and _OUTSIDE_WORD.fullmatch(tag)]
    return max(words, key=counts.__getitem__, default=None)


def is_bare(counts: Mapping[str, int]) -> bool:
    """Whether tags with these counts are types alone."""
    return _find_style({tag: count for tag, count in counts.items() if tag not in OUTSIDE_TAGS}) is _BARE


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
    outside: str | None  # what the file writes in place of O


def read_tags(
    tags: Sequence[str], counts: Ints, options: LayoutOptions, place_of: Callable[[int], str]
) -> TagSet:
    """Reads a file's distinct tags in the one style that most of its tokens have."""
    names = named_tags(options)
    tags = [names.get(tag, tag).strip() for tag in tags]
    totals: Counter[str] = Counter()
    for tag, count in zip(tags, counts.tolist()):
        totals[tag] += count
    for at, tag in enumerate(tags):
        if has_attributes(tag):
            raise DataError(f"{place_of(at)}: {attributes_fault(tag)}")
    outside = _find_outside(totals)
    if outside:
        tags = ["O" if _folded(tag) == _folded(outside) else tag for tag in tags]
    entities = [at for at, tag in enumerate(tags) if tag not in OUTSIDE_TAGS]
    entity_counts = {tags[at]: totals[tags[at]] for at in entities}

    style = _BARE if options.scheme == "bare" else _find_style(entity_counts)
    if style is _BARE and options.scheme not in (None, "bare"):
        style = max(_PREFIXED, _SUFFIXED, key=lambda style: _uses(style, entity_counts))
    parts = {}
    for at in entities:
        match = style.fullmatch(tags[at]) if is_type_name(tags[at]) else None
        if not match or _STACKED.search(tags[at]):
            raise DataError(f"{place_of(at)}: {_fault(tags[at], style)}")
        parts[at] = match["mark"].upper(), match["type"] or UNTYPED
    if style is _BARE and options.scheme is None and sum(entity_counts.values()) == totals.total():
        _check_types_without_outside(totals, lambda tag: place_of(tags.index(tag)))
    types = sorted({name for _, name in parts.values()})
    numbers = {name: at for at, name in enumerate(types)}
    labels = np.zeros(len(tags), np.int32)
    for at, (mark, name) in parts.items():
        labels[at] = LabelSet.label(numbers[name], _ROLE_OF.get(mark, INSIDE))
    mended = [at for at, tag in enumerate(tags) if tag in OUTSIDE_TAGS[1:]]
    return TagSet(labels, types, {mark for mark, _ in parts.values()} - {""}, mended, outside)


def _find_outside(counts: Counter[str]) -> str | None:
    """A word such as OTHER, or else a commonest tag that is the only one without a prefix."""
    word = outside_word(counts)
    if word or any(counts[tag] for tag in OUTSIDE_TAGS):
        return word
    commonest, *others = [tag for tag, count in counts.most_common() if count]
    prefixed = any(map(is_plainly_tag, others)) and all(map(_PREFIXED.fullmatch, others))
    stands_out = prefixed and counts[commonest] > counts[others[0]]
    return commonest if stands_out and not has_prefix(commonest) else None


def _folded(tag: str) -> str:
    """The same for `OTHER`, `Other.` and full-width letters."""
    return unicodedata.normalize("NFKC", tag).casefold().removesuffix(".")


def _uses(style: re.Pattern[str], counts: Mapping[str, int]) -> int:
    return sum(count for tag, count in counts.items() if style.fullmatch(tag))


def _find_style(counts: Mapping[str, int]) -> re.Pattern[str]:
    """How the entities' tags are written. Types such as PARTY_B, B_CELL and BRAND only resemble a style."""
    total = sum(counts.values())
    affixed = max(_PREFIXED, _SUFFIXED, key=lambda style: _uses(style, counts))
    if 2 * _uses(affixed, counts) >= total and _shows_scheme(affixed, counts):
        return affixed
    return _joined_style(counts) or _BARE


def _shows_scheme(style: re.Pattern[str], counts: Mapping[str, int]) -> bool:
    """Whether the letters that most tags have before or after a hyphen or underscore are a scheme's."""
    parts = _parts(style, counts)
    if _continued_types(parts, "IEL"):
        return True
    types = {name for _, name in parts}
    fitting = [tag for tag in counts if style.fullmatch(tag)]
    others = counts.keys() - fitting
    if style is _PREFIXED:
        return not others or any(tag[1:2] == "-" for tag in fitting) or types <= _USUAL_TYPES
    if any(re.sub(r"[-_][^-_]+\Z", "", tag).upper() in types - {tag.upper()} for tag in others):
        return False  # PARTY_A beside PARTY_B
    opens = any(mark in "BI" for mark, _ in parts)
    hyphens = any(tag[-2] == "-" for tag in fitting)
    return types <= _USUAL_TYPES or (opens and (hyphens or (len(types) > 1 and not others)))


def _joined_style(counts: Mapping[str, int]) -> re.Pattern[str] | None:
    """The style of BPER and B.PER, if a type is a usual one or occurs with two of a scheme's letters."""
    parts = _parts(_JOINED_CLOSING, counts)
    closed_types = {name for name in _continued_types(parts, "EL") if len(name) > 3}  # not BAND and LAND
    closing = closed_types or any(mark in "ELSU" and name in _USUAL_TYPES for mark, name in parts)
    style = _JOINED_CLOSING if closing else _JOINED
    sure_types = _USUAL_TYPES | _continued_types(parts, "I") | closed_types
    sure = 0
    for tag, count in counts.items():
        match = style.fullmatch(tag)
        if match and (match["type"].upper() in sure_types or tag[:2] in ("B.", "I.", "B:", "I:")):
            sure += count
    all_fit = all(map(style.fullmatch, counts))
    return style if 2 * sure > sum(counts.values()) or (sure and all_fit) else None


def _parts(style: re.Pattern[str], counts: Mapping[str, int]) -> set[tuple[str, str]]:
    """The letter and the type, in capitals, of each tag that has this style."""
    matches = filter(None, map(style.fullmatch, counts))
    return {(match["mark"].upper(), (match["type"] or UNTYPED).upper()) for match in matches}


def _continued_types(parts: set[tuple[str, str]], letters: str) -> set[str]:
    """The types that occur both with B and with one of these letters."""
    return {name for mark, name in parts if mark in letters and ("B", name) in parts}


def _check_types_without_outside(counts: Counter[str], place_of: Callable[[str], str]) -> None:
    """Refuses bare types that cover every token, if they look like words or one looks like O."""
    tokens = counts.total()
    types = len(+counts)
    commonest, count = counts.most_common(1)[0]
    if tokens <= _FEW_TOKENS:
        return
    if types > min(_MOST_TYPES_WITHOUT_OUTSIDE, tokens // 2):
        raise DataError(
            f"{place_of(commonest)}: the column has {types:,} different values, such as "
            f"{excerpt(commonest)}, and no O, so it does not hold entity tags"
        )
    if types > 1 and 2 * count > tokens:
        raise DataError(
            f"{place_of(commonest)}: no token has the tag O, and most have {excerpt(commonest)}; "
            "if that means no entity, write O in its place; if it is a type, set the scheme to bare"
        )


def attributes_fault(cell: str) -> str:
    return (
        f"{excerpt(cell)} holds attributes, as CoNLL-U's MISC column does; tags among attributes "
        "cannot be read, so put them in a column of their own"
    )


def _fault(tag: str, style: re.Pattern[str]) -> str:
    if tag.removesuffix(".0").isdecimal():
        return f"the tag {excerpt(tag)} is a number; name each number with --tag-names, as in O,B-PER,I-PER"
    if _STACKED.search(tag):
        return f"{excerpt(tag)} is several tags in one; keep one for each token"
    if len(tag) > LONGEST_TYPE:
        return f"{excerpt(tag)} has over {LONGEST_TYPE} characters, too many for a tag"
    if not is_type_name(tag):
        return f"the tag {excerpt(tag)} holds a control character; remove it"
    example = {_PREFIXED: "B-PER", _SUFFIXED: "PER-B", _BARE: "PER"}.get(style, "BPER")
    return f"{excerpt(tag)} is not a tag like the file's others, which have the form O or {example}"
