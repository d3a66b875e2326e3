"""Gives each column of a sample its part: tokens, tags, sentence ids or none."""

from itertools import chain, product
from typing import NoReturn

from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import DataError, place
from nerwin.io.columns.decorations import find_decoration
from nerwin.io.columns.layout import Layout, Wanted, count
from nerwin.io.columns.profile import DOCUMENT_NAME, SENTENCE_NAME, TAG_NAME, TOKEN_NAMES, Profile
from nerwin.io.columns.sample import Sample
from nerwin.io.columns.tags import attributes_fault, has_attributes, named_tags

_CONLLU_COLUMNS = 10


class Chooser:
    def __init__(self, sample: Sample, path: str, options: LayoutOptions) -> None:
        self.sample, self.path, self.options = sample, path, options
        self.columns = sample.columns
        self.token = self._given(options.token_column)
        if self.token is None:
            named = [column for column in self.columns if column.name in TOKEN_NAMES]
            named.sort(key=lambda column: not column.holds_words)
            self.token = named[0] if named else None

    def layout(self, wanted: Wanted) -> Layout:
        sample, candidates = self.sample, self._tag_candidates(wanted)
        tags = self._tags(candidates, wanted)
        rest = [column for column in self.columns if column not in candidates + tags]
        token = self.token or self._token(rest or [c for c in self.columns if c not in tags], tags, wanted)
        if 2 * token.counts[""] > len(token.cells):
            self._refuse(f"column {token.number + 1}, of the tokens, is mostly empty", "--token-column")
        if token.holds_sentences and not self.options.token_column:
            fault = f"column {token.number + 1} holds sentences, not a token a row"
            if words := [column for column in rest if column.holds_words and not column.holds_sentences]:
                self._refuse(fault, "--token-column", words)
            raise DataError(f"{self._place()}: {fault}; a column file has each token on a row of its own")
        rest = [column for column in rest if column is not token]
        document = next((column for column in rest if DOCUMENT_NAME.fullmatch(column.name)), None)
        sentence, first_index = self._sentence([column for column in rest if column is not document])
        if restarting := self._restarting_ids(rest, document):
            document, sentence = restarting
            first_index = None
        used = [column.number for column in (token, *tags, sentence, document) if column]
        if wanted == "tokens":  # whose tags may be left empty
            used = [column.number for column in (token, sentence, document) if column]
        return Layout(
            separator=sample.separator,
            quoted=bool(sample.names) and sample.separator != " " if sample.quoted is None else sample.quoted,
            skip_lines=sample.skip_lines,
            width=max(sample.width, max(used) + 1),
            max_width=sample.max_width,
            token=token.number,
            tags=tuple(column.number for column in tags),
            other_tags=tuple(column.number for column in candidates if column not in (token, *tags)),
            sentence=sentence.number if sentence else None,
            first_index=first_index,
            document=document.number if document else None,
            seen_tags=frozenset(chain(named_tags(self.options), *(column.counts for column in tags))),
            header=sample.header,
            word_ids=sample.word_ids,
            decoration=find_decoration(token.cells),
        )

    def _place(self, row: int = 0) -> str:
        return place(self.path, int(self.sample.grid.lines[self.sample.regular[row]]))

    def _refuse(self, what: str, flag: str, columns: list[Profile] | None = None) -> NoReturn:
        shown = ", ".join(map(str, (columns or self.columns)[:8]))
        key = flag[2:].replace("-", "_")
        line = int(self.sample.grid.lines[self.sample.rows[0]])
        raise DataError(
            f"{place(self.path, line)}: {what}; the {'candidates' if columns else 'columns'} are {shown}; "
            f"say which with {flag} or data.layout.{key}"
        )

    def _given(self, number: int | None) -> Profile | None:
        if number and number > len(self.columns):
            raise DataError(f"{self.path}: has {count(len(self.columns), 'column')}, so no column {number}")
        return self.columns[number - 1] if number else None

    def _tag_candidates(self, wanted: Wanted) -> list[Profile]:
        columns = [column for column in self.columns if column is not self.token]
        if numbers := named_tags(self.options):
            coded = [c for c in columns if 2 * sum(c.counts[number] for number in numbers) > len(c.cells)]
            if coded := [c for c in coded if not c.numbers_tokens and not SENTENCE_NAME.fullmatch(c.name)]:
                return coded
        found = [column for column in columns if column.holds_tags]
        if len(found) == len(self.columns) > 1:  # the tokens of a tiny file can look like tags
            return found[1:]
        found = [column for column in found if column.marked or column.counts["O"]] or found
        found = found or [column for column in columns if TAG_NAME.fullmatch(column.name)]
        if not found and wanted != "tokens" and len(self.columns) > 1:
            return [column for column in columns if column.may_hold_tags][-1:]
        return found

    def _tags(self, candidates: list[Profile], wanted: Wanted) -> list[Profile]:
        given = self._given(self.options.tag_column)
        if given and given is self.token:
            raise DataError(
                f"{self.path}: column {given.number + 1} cannot hold both the tokens and the tags"
            )
        if wanted == "both":
            written = self.columns[: self.sample.width]
            pair = [given, written[-1]] if given else written[-2:]
            if len(set(pair)) < 2 or not all(c is given or c in candidates or c.holds_tags for c in pair):
                raise DataError(
                    f"{self.path}: its last two columns are not gold and predicted tags; "
                    "give the gold file too: nerwin eval GOLD --predictions FILE"
                )
            return pair
        if given:
            return [given]
        if wanted == "tokens":
            return candidates[-1:] if len(self.columns) > 1 else []
        if not candidates:
            self._refuse_untagged()
        return candidates[-1:] if wanted == "predicted" else [self._gold(candidates)]

    def _refuse_untagged(self) -> NoReturn:
        last = self.columns[-1]
        for row, cell in enumerate(last.cells):
            if has_attributes(cell):
                raise DataError(f"{self._place(row)}: {attributes_fault(cell)}")
        if self.sample.word_ids and self.sample.width == _CONLLU_COLUMNS:
            raise DataError(f"{self._place()}: is CoNLL-U without a column of tags such as O and B-PER")
        if len(self.columns) > 1 and all(cell.isdecimal() for cell in last.counts):
            self._refuse("found no tags but numbers, which need names such as O,B-PER,I-PER", "--tag-names")
        self._refuse("found no column of tags such as O and B-PER", "--tag-column")

    def _gold(self, candidates: list[Profile]) -> Profile:
        """Of several columns of tags, the first, if the others are phrases, nested tags or predictions."""
        candidates = [column for column in candidates if not column.holds_phrases] or candidates
        candidates = [column for column in candidates if TAG_NAME.fullmatch(column.name)] or candidates
        first = candidates[0]
        for other in candidates[1:]:
            nested = all(outer != "O" or inner == "O" for outer, inner in zip(first.cells, other.cells))
            large = len(first.cells) > 50
            if not (first.types & other.types or (nested and not (first.is_dense and large))):
                self._refuse("cannot tell which column holds the tags", "--tag-column", candidates)
        return first

    def _token(self, columns: list[Profile], tags: list[Profile], wanted: Wanted) -> Profile:
        columns = [column for column in columns if not SENTENCE_NAME.fullmatch(column.name)]
        if not columns and wanted in ("predicted", "both"):
            return tags[0]
        words = [column for column in columns if column.holds_words and not column.id_changes]
        if not words and len(columns) > 1:
            words = [column for column in columns if column.lettered and not column.id_changes][:1]
        words = [column for column in words if column.name == "text"] or words or columns
        # Parts of speech before the tokens would be far fewer than they are.
        if not words or (len(words) > 1 and max(len(c.counts) for c in words) > 4 * len(words[0].counts) > 8):
            self._refuse("cannot tell which column holds the tokens", "--token-column", words)
        return words[0]

    def _restarting_ids(
        self, columns: list[Profile], document: Profile | None
    ) -> tuple[Profile, Profile] | None:
        """The columns of documents and of sentences, where sentence ids begin again in each document."""
        if self.options.sentence_column is not None:
            named = [column for column in columns if column.number + 1 == self.options.sentence_column]
        else:
            named = [column for column in columns if SENTENCE_NAME.fullmatch(column.name)]
        if not named and (self.sample.breaks or self.options.sentence_column is not None):
            return None
        groups = [document] if document else [column for column in columns if column not in named]
        for group, ids in product(groups, named or columns):
            starts = group.run_starts
            if not ids.restarts_at(starts):
                continue
            falls = any(ids.cells[row - 1] != ids.cells[row] for row in starts)
            # Each document may be one sentence, but in a few rows any column can come in runs.
            never_rises = len(ids.counts) == 1 and len(starts) > 1 and len(ids.cells) > 50
            if falls or (named and never_rises):
                return group, ids
        return None

    def _sentence(self, columns: list[Profile]) -> tuple[Profile | None, str | None]:
        if self.options.sentence_column is not None:
            return self._given(self.options.sentence_column), None
        if named := [column for column in columns if SENTENCE_NAME.fullmatch(column.name)]:
            return max(named, key=lambda column: len(column.id_changes)), None
        breaks = self.sample.breaks
        # An id that blank lines keep interrupting is a document's, not a sentence's.
        ids = [c for c in columns if c.id_changes and len(breaks - {*c.id_changes}) <= len(c.id_changes) // 2]
        index = next((column for column in columns if not breaks and column.numbers_tokens), None)
        if index and index.counts[index.cells[0]] > max((len(c.id_changes) + 1 for c in ids), default=0):
            return index, index.cells[0]
        ids = [
            column for column in ids if {*column.id_changes} != breaks and not breaks > {*column.id_changes}
        ]
        return max(ids, key=lambda column: len(column.id_changes), default=None), None
