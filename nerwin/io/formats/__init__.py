"""The table of the formats that a corpus may have. To add one, write a module here and a line in `FORMATS`.

A reader yields texts with spans (`Example`) or tokens with tags (`TaggedSentence`). All later steps are
shared. A module is imported only when a file may need it, so the table costs nothing at start-up.

- A format of *records* may be stored as JSON, JSON Lines, a Python literal, CSV or Parquet (see
  `record_files`). Its module has `recognises(fields)` and `read(records, findings, names)`.
- Any other format has a signature in the table, and its module has `read(source, findings)`.
"""

import re
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from nerwin.io.annotated.records import JsonRecord


class Format(NamedTuple):
    name: str  # as `--from` takes it
    module: str
    signature: str | None = None  # a pattern that is found near the top of such a file
    marker: str = ""  # text that every match holds; most files lack it, and are spared the pattern
    extension: str | None = None  # of the file's name, where that shows the format
    utf16: bool = False  # offsets count UTF-16 units, unless the file shows otherwise

    @property
    def holds_records(self) -> bool:
        return self.signature is None and self.extension is None

    @property
    def reader(self) -> Any:
        return import_module(f"{__name__}.{self.module}")


_CELL = r"[^\t\n]*+\t"
_GAP = r"[ \t]++"
_BRACKET = r"\([\w-]++[*)](?!\S)"
_TAG_ATTRIBUTE = r"(?:[\w:]+=[BIUS]-|(?i:ner?|ner_?tag|ent_?type)=|name=O\b)"

# The first format that recognises a file is used.
FORMATS = (
    Format("docbin", "docbin", extension="spacy"),
    Format("brat", "brat", r"\AT\d+\t\S+ \d+ \d+(?:;\d+ \d+)*+\t", "T1\t", extension="ann"),
    Format("webanno", "webanno", r"\A\s*+#FORMAT=WebAnno TSV 3", "WebAnno"),
    Format("pubtator", "pubtator", r"\A\s*+[^\s|]++\|t\|", "|t|"),
    Format("hipe", "hipe", r"\A(?:.*+\n){0,30}?.*?(?i:\bNE-COARSE-LIT\b)", "-"),
    Format("conllu", "conllu", rf"^\d++\t(?:{_CELL}){{8}}(?:[^\t\n|]*+\|)*?{_TAG_ATTRIBUTE}[^\t\n]*+$", "="),
    Format("conll-2012", "conll2012", rf"^\S++(?:{_GAP}\d++){{2}}(?:{_GAP}\S++){{7}}{_GAP}{_BRACKET}", "*"),
    Format("label-studio-conll", "label_studio_conll", r"\A\s*+(?:-DOCSTART-.*+\s*+)?.+? -X- _ \S", "-X- _"),
    Format("opennlp", "opennlp", r"(?<!\S)<START(?::[^\s<>]++)?> [^<\n]*+<END>", "<END>"),
    Format("rasa-yaml", "rasa_yaml", r"^ *+(?:- ++)?intent: .*+\n(?:.*+\n){0,20}? *+examples:", "examples:"),
    Format("spacy-pairs", "spacy_pairs"),
    Format("spacy-json", "spacy_json"),
    Format("huggingface", "huggingface"),
    Format("token-spans", "token_spans"),
    Format("dataturks", "dataturks"),
    Format("cluener", "cluener"),
    Format("rasa-json", "rasa_json"),
    Format("doccano", "doccano", utf16=True),
    Format("label-studio", "label_studio"),
    Format("prodigy", "prodigy"),
)
# These two take whatever no format above recognises.
SPAN_LISTS = Format("jsonl", "span_lists")  # records with a text and a list of spans
COLUMNS = "conll"  # a token on each row; see `io.columns`

BY_NAME = {entry.name: entry for entry in (SPAN_LISTS, *FORMATS)}
KINDS = (COLUMNS, *BY_NAME)
WRITTEN_KINDS = (COLUMNS, "jsonl", "label-studio", "doccano", "prodigy", "huggingface", "docbin")
TAGGED_KINDS = (COLUMNS, "huggingface")  # those that are written with tags, in a scheme

_ENOUGH_RECORDS = 200  # with spans, and none typical of a tool, to show that no tool wrote the file

WHAT_IS_READ = (
    "nerwin reads columns (CoNLL, CSV, TSV, CoNLL-U, CoNLL-2012, HIPE, WebAnno), spaCy's pairs and DocBin, "
    "lists of tokens and tags or texts with spans (JSON, CSV, Parquet), exports of Label Studio, doccano, "
    "Prodigy and Dataturks, BRAT, PubTator, OpenNLP and Rasa"
)


def format_by_extension(extension: str) -> Format | None:
    return next((entry for entry in FORMATS if entry.extension == extension), None)


def format_by_signature(head: str) -> Format | None:
    """`head` is the top of a file, with line feeds."""
    for entry in FORMATS:
        if entry.signature and entry.marker in head and re.search(entry.signature, head, re.MULTILINE):
            return entry
    return None


def format_of_records(records: Sequence["JsonRecord"]) -> Format | None:
    """The first record that is typical of a format decides. One with no entity may look like any."""
    tests = [(entry, entry.reader.recognises) for entry in FORMATS if entry.holds_records]
    span_lists = SPAN_LISTS.reader
    with_spans = 0
    for _, fields in records:
        for entry, recognises in tests:
            if recognises(fields):
                return entry
        with_spans += span_lists.has_entities(fields)
        if with_spans == _ENOUGH_RECORDS:
            break
    if any(span_lists.recognises(fields) for _, fields in records):
        return SPAN_LISTS
    return None
