"""Decides which columns of a sample hold the tokens, the tags, and the ids of sentences and documents."""

from itertools import product
from typing import NamedTuple, NoReturn

from nerwin.data.layout_options import LayoutOptions
from nerwin.errors import DataError, place
from nerwin.io.columns.layout import Layout, Wanted, count, find_decoration
from nerwin.io.columns.profile import DOCUMENT_NAME, SENTENCE_NAME, TAG_NAME, TOKEN_NAMES, Profile
from nerwin.io.columns.sample import Sample
from nerwin.io.columns.tags import attributes_fault, has_attributes, named_tags

_CONLLU_COLUMNS = 10
_MAX_SHOWN_COLUMNS = 8
_FEW_ROWS = 50  # in so few, any pattern can be chance
_WORDS_PER_PART_OF_SPEECH = 4  # a column of words has at least so many times more distinct values
_MIN_PARTS_OF_SPEECH = 3


class NoTagsError(DataError):
    """No column looks like tags, so the file may be in quite another format."""


class _IdColumns(NamedTuple):
    document: Profile | None
    sentence: Profile | None
    first_index: str | None = None  # set if `sentence` numbers the tokens: the number of each first token


class ColumnChooser:
    """The user's options come first, then the header's names, then what the cells look like."""

    def __init__(self, sample: Sample, path: str, options: LayoutOptions, wanted: Wanted) -> None:
        self.sample = sample
        self.path = path
        self.options = options
        self.wanted = wanted
        self.columns = sample.columns
        self.known_token = self._given(options.token_column) or self._named_token()

    def layout(self) -> Layout:
        sample = self.sample
        candidates = self._tag_candidates()
        tags = self._choose_tags(candidates)
        others = [column for column in self.columns if column not in candidates + tags]
        token = self.known_token or self._choose_token(others, tags)
        self._check_token(token, others)
        ids = self._choose_ids([column for column in others if column is not token])

        required = [token, ids.sentence, ids.document]
        if self.wanted != "tokens":  # a file to be tagged may leave its tags empty
            required += tags
        last_required = max(column.number for column in required if column)
        quoted = sample.quoted
        if quoted is None:  # no quote so far, but a header suggests that a spreadsheet wrote the file
            quoted = bool(sample.names) and sample.separator != " "
        seen_tags = set(named_tags(self.options))
        for column in tags:
            seen_tags.update(column.counts)
        unused = [column for column in candidates if column not in (token, *tags)]

        return Layout(
            separator=sample.separator,
            quoted=quoted,
            skip_lines=sample.skip_lines,
            width=max(sample.width, last_required + 1),
            max_width=sample.max_width,
            token=token.number,
            tags=tuple(column.number for column in tags),
            other_tags=tuple(column.number for column in unused),
            unused_layers=tuple(column.number for column in unused if not column.holds_phrases),
            sentence=ids.sentence.number if ids.sentence else None,
            first_index=ids.first_index,
            document=ids.document.number if ids.document else None,
            seen_tags=frozenset(seen_tags),
            header=sample.header,
            word_ids=sample.word_ids,
            decoration=find_decoration(token.cells),
        )

    def _given(self, number: int | None) -> Profile | None:
        """The column that an option names, counted from 1."""
        if not number:
            return None
        if number > len(self.columns):
            raise DataError(f"{self.path}: has {count(len(self.columns), 'column')}, so no column {number}")
        return self.columns[number - 1]

    def _place(self, regular_row: int = 0) -> str:
        row = self.sample.regular[regular_row]
        return place(self.path, int(self.sample.grid.lines[row]))

    def _refuse(self, fault: str, flag: str, candidates: list[Profile] | None = None) -> NoReturn:
        raise DataError(self._question(fault, flag, candidates))

    def _question(self, fault: str, flag: str, candidates: list[Profile] | None = None) -> str:
        """Shows the columns, and asks the user to decide with this flag."""
        noun = "candidates" if candidates else "columns"
        columns = candidates or self.columns
        shown = ", ".join(map(str, columns[:_MAX_SHOWN_COLUMNS]))
        key = flag.removeprefix("--").replace("-", "_")
        line = int(self.sample.grid.lines[self.sample.rows[0]])
        return (
            f"{place(self.path, line)}: {fault}; the {noun} are {shown}; "
            f"say which with {flag} or data.layout.{key}"
        )

    # Tags

    def _tag_candidates(self) -> list[Profile]:
        columns = [column for column in self.columns if column is not self.known_token]
        numeric = [column for column in columns if self._holds_numeric_tags(column)]
        if numeric:
            return numeric
        found = [column for column in columns if column.holds_tags]
        if len(found) == len(self.columns) > 1:  # the tokens of a tiny file can look like tags
            return found[1:]
        if found:
            clearest = [column for column in found if column.prefixed_count or column.counts["O"]]
            return clearest or found
        named = [column for column in columns if TAG_NAME.fullmatch(column.name)]
        if named or self.wanted == "tokens" or len(self.columns) <= 1:
            return named
        possible = [column for column in columns if column.may_hold_tags]
        return possible[-1:]

    def _holds_numeric_tags(self, column: Profile) -> bool:
        """Whether most cells are numbers that the user has named, and are not ids."""
        named_cells = sum(column.counts[number] for number in named_tags(self.options))
        if named_cells <= column.row_count / 2:
            return False
        return not column.numbers_tokens and not SENTENCE_NAME.fullmatch(column.name)

    def _choose_tags(self, candidates: list[Profile]) -> list[Profile]:
        given = self._given(self.options.tag_column)
        if given and given is self.known_token:
            raise DataError(
                f"{self.path}: column {given.number + 1} cannot hold both the tokens and the tags"
            )
        if self.wanted == "both":
            return self._gold_and_predicted(given, candidates)
        if given:
            return [given]
        if self.wanted == "tokens":
            return candidates[-1:] if len(self.columns) > 1 else []
        if not candidates:
            self._refuse_untagged()
        if self.wanted == "predicted":
            return [candidates[-1]]
        return [self._gold(candidates)]

    def _gold_and_predicted(self, given: Profile | None, candidates: list[Profile]) -> list[Profile]:
        """The last two columns, as conlleval takes them, unless the user has named the gold one."""
        filled = self.columns[: self.sample.width]
        pair = [given, filled[-1]] if given else filled[-2:]
        are_tags = all(column is given or column in candidates or column.holds_tags for column in pair)
        if len(set(pair)) < 2 or not are_tags:
            raise DataError(
                f"{self.path}: its last two columns are not gold and predicted tags; "
                "give the gold file too: nerwin eval GOLD --predictions FILE"
            )
        return pair

    def _gold(self, candidates: list[Profile]) -> Profile:
        """The first column of tags, if the others are phrases, nested entities or predictions."""
        without_phrases = [column for column in candidates if not column.holds_phrases]
        candidates = without_phrases or candidates
        named = [column for column in candidates if TAG_NAME.fullmatch(column.name)]
        candidates = named or candidates

        first, *others = candidates
        # Any column lies inside one that covers most of the text, so there that shows nothing.
        covers_most = first.is_dense and first.row_count > _FEW_ROWS
        for other in others:
            shares_types = bool(first.types & other.types)
            lies_inside = all(outer != "O" or inner == "O" for outer, inner in zip(first.cells, other.cells))
            is_nested = lies_inside and not covers_most
            if not shares_types and not is_nested:
                self._refuse("cannot tell which column holds the tags", "--tag-column", candidates)
        return first

    def _refuse_untagged(self) -> NoReturn:
        last = self.columns[-1]
        for row, cell in enumerate(last.cells):
            if has_attributes(cell):
                raise DataError(f"{self._place(row)}: {attributes_fault(cell)}")
        if self.sample.word_ids and self.sample.width == _CONLLU_COLUMNS:
            raise DataError(f"{self._place()}: is CoNLL-U without a column of tags such as O and B-PER")
        if len(self.columns) > 1 and all(cell.isdecimal() for cell in last.counts):
            self._refuse("found no tags but numbers, which need names such as O,B-PER,I-PER", "--tag-names")
        raise NoTagsError(self._question("found no column of tags such as O and B-PER", "--tag-column"))

    # Tokens

    def _named_token(self) -> Profile | None:
        named = [column for column in self.columns if column.name in TOKEN_NAMES]
        return max(named, key=lambda column: column.holds_words, default=None)

    def _choose_token(self, others: list[Profile], tags: list[Profile]) -> Profile:
        """`others` are the columns that do not look like tags."""
        columns = others or [column for column in self.columns if column not in tags]
        columns = [column for column in columns if not SENTENCE_NAME.fullmatch(column.name)]
        if not columns and self.wanted in ("predicted", "both"):
            return tags[0]  # a file of tags alone

        words = [column for column in columns if column.holds_words and not column.id_changes]
        if not words and len(columns) > 1:
            with_letters = [column for column in columns if column.lettered_count and not column.id_changes]
            words = with_letters[:1]
        named_text = [column for column in words if column.name == "text"]
        candidates = named_text or words or columns
        if not candidates or _starts_with_parts_of_speech(candidates):
            self._refuse("cannot tell which column holds the tokens", "--token-column", candidates)
        return candidates[0]

    def _check_token(self, token: Profile, others: list[Profile]) -> None:
        if token.counts[""] > token.row_count / 2:
            self._refuse(f"column {token.number + 1}, of the tokens, is mostly empty", "--token-column")
        if token.holds_sentences and not self.options.token_column:
            fault = f"column {token.number + 1} holds sentences, not a token a row"
            words = [column for column in others if column.holds_words and not column.holds_sentences]
            if words:
                self._refuse(fault, "--token-column", words)
            raise NoTagsError(f"{self._place()}: {fault}; a column file has each token on a row of its own")

    # Ids of sentences and documents

    def _choose_ids(self, columns: list[Profile]) -> _IdColumns:
        document = next((column for column in columns if DOCUMENT_NAME.fullmatch(column.name)), None)
        sentence, first_index = self._choose_sentence([one for one in columns if one is not document])
        return self._restarting_ids(columns, document) or _IdColumns(document, sentence, first_index)

    def _choose_sentence(self, columns: list[Profile]) -> tuple[Profile | None, str | None]:
        """The column that shows where sentences start, and its first number if it numbers the tokens."""
        if self.options.sentence_column is not None:
            return self._given(self.options.sentence_column), None
        named = [column for column in columns if SENTENCE_NAME.fullmatch(column.name)]
        if named:
            return _with_most_ids(named), None

        breaks = self.sample.breaks
        ids = [column for column in columns if _may_hold_sentence_ids(column, breaks)]
        if not breaks:
            index = next((column for column in columns if column.numbers_tokens), None)
            most_ids = max((len(column.id_changes) + 1 for column in ids), default=0)
            if index and index.counts[index.cells[0]] > most_ids:
                return index, index.cells[0]
        # Ids that change only at blank lines add nothing.
        informative = [column for column in ids if not breaks.issuperset(column.id_changes)]
        return _with_most_ids(informative), None

    def _restarting_ids(self, columns: list[Profile], document: Profile | None) -> _IdColumns | None:
        """The columns of documents and of sentences, if sentence ids begin again in each document."""
        given = self.options.sentence_column
        if given is None:
            named = [column for column in columns if SENTENCE_NAME.fullmatch(column.name)]
        else:
            named = [column for column in columns if column.number + 1 == given]
        if not named and (self.sample.breaks or given is not None):
            return None

        document_candidates = [document] if document else [one for one in columns if one not in named]
        sentence_candidates = named or columns
        for documents, sentences in product(document_candidates, sentence_candidates):
            starts = documents.run_starts
            if not sentences.restarts_at(starts):
                continue
            falls_back = any(sentences.cells[row - 1] != sentences.cells[row] for row in starts)
            # Each document may be one sentence, but in a few rows any column can come in runs.
            never_rises = len(sentences.counts) == 1 and len(starts) > 1 and sentences.row_count > _FEW_ROWS
            if falls_back or (named and never_rises):
                return _IdColumns(documents, sentences)
        return None


def _starts_with_parts_of_speech(columns: list[Profile]) -> bool:
    """Whether the first column has far fewer distinct values than another, and so may not be the words."""
    first_values = len(columns[0].counts)
    most_values = max(len(column.counts) for column in columns)
    return first_values >= _MIN_PARTS_OF_SPEECH and most_values > _WORDS_PER_PART_OF_SPEECH * first_values


def _may_hold_sentence_ids(column: Profile, breaks: set[int]) -> bool:
    """An id that blank lines keep interrupting is a document's, not a sentence's."""
    if not column.id_changes:
        return False
    interruptions = breaks.difference(column.id_changes)
    return len(interruptions) <= len(column.id_changes) // 2


def _with_most_ids(columns: list[Profile]) -> Profile | None:
    return max(columns, key=lambda column: len(column.id_changes), default=None)
