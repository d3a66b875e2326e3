"""Writes the same sentences in each format that a corpus may have, without using nerwin's own writers."""

import csv
import json
from io import StringIO
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import pytest

TAG_NAMES = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-ORG", "I-ORG"]


class Sentence(NamedTuple):
    words: list
    entities: list  # first token, the token after the last, and type

    @property
    def text(self):
        return " ".join(self.words)

    @property
    def spans(self):
        """Start, end and type, in characters."""
        ends = [len(" ".join(self.words[:count])) for count in range(len(self.words) + 1)]
        return [(ends[first] + (first > 0), ends[stop], kind) for first, stop, kind in self.entities]

    @property
    def quoted(self):
        return [(start, end, kind, self.text[start:end]) for start, end, kind in self.spans]

    @property
    def tags(self):
        tags = ["O"] * len(self.words)
        for first, stop, kind in self.entities:
            tags[first:stop] = [f"B-{kind}"] + [f"I-{kind}"] * (stop - first - 1)
        return tags

    def marked(self, mark):
        words = list(self.words)
        for first, stop, kind in reversed(self.entities):
            words[first:stop] = [mark(" ".join(words[first:stop]), kind)]
        return " ".join(words)


USUAL = [
    Sentence(["Nothing", "happened", "today", "."], []),
    Sentence(["Mira", "Holt", "moved", "to", "Malmö", "."], [(0, 2, "PER"), (4, 5, "LOC")]),
    Sentence(["Brightwell", "Mills", "hired", "Owen", ",", "too", "."], [(0, 2, "ORG"), (3, 4, "PER")]),
]


def sentences(count):
    return list(islice(cycle(USUAL), count))


def json_lines(make):
    return lambda all_: "".join(json.dumps(make(one), ensure_ascii=False) + "\n" for one in all_)


def table(header, make, **dialect):
    def write(all_):
        text = StringIO()
        csv.writer(text, **dialect).writerows([header, *(make(at, one) for at, one in enumerate(all_, 1))])
        return text.getvalue()

    return write


def rows(make, top=""):
    """`make` gives the lines of a sentence."""
    return lambda all_: top + "".join("\n".join(make(at, one)) + "\n\n" for at, one in enumerate(all_, 1))


def pair(one):
    return one.text, {"entities": one.spans}


def regions(one):
    return [{"start": a, "end": b, "text": text, "labels": [kind]} for a, b, kind, text in one.quoted]


def label_studio_row(number, one):
    return number, 1, number, json.dumps(regions(one)) if one.entities else "", 4.5, one.text, False


def label_studio_task(one):
    results = [{"from_name": "l", "to_name": "t", "type": "labels", "value": own} for own in regions(one)]
    return {"data": {"doc": {"text": one.text, "url": "/a"}}, "annotations": [{"result": results}]}


def dataturks(one):
    annotations = [
        {"label": [kind], "points": [{"start": a, "end": b - 1, "text": text}]}
        for a, b, kind, text in one.quoted
    ]
    return {"content": one.text, "annotation": annotations, "extras": None}


def rasa_example(one):
    entities = [{"start": a, "end": b, "value": "synonym", "entity": kind} for a, b, kind in one.spans]
    return {"text": one.text, "intent": "tell"} | ({"entities": entities} if entities else {})


def spacy_2_document(one):
    tokens = [{"orth": word, "ner": tag} for word, tag in zip(one.words, one.tags)]
    return {"id": 0, "paragraphs": [{"raw": one.text, "sentences": [{"tokens": tokens}]}]}


def conllu(number, one):
    yield f"# text = {one.text}"
    yield "1-2\tboth" + "\t_" * 8
    for at, (word, tag) in enumerate(zip(one.words, one.tags), 1):
        yield f"{at}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t" + ("_" if tag == "O" else f"SpaceAfter=No|NE={tag}")


def conll_2012(number, one):
    cells = ["*"] * len(one.words)
    for first, stop, kind in one.entities:
        cells[first] = f"({kind}*" if stop - first > 1 else f"({kind}"
        cells[stop - 1] += ")"
    for at, (word, cell) in enumerate(zip(one.words, cells)):
        yield f"nw/a/00\t0   {at}\t{word}   NN  (TOP*   -   -   -   -   {cell}   (ARG0*)   -"


def hipe(all_):
    lines = ["TOKEN\tNE-COARSE-LIT\tNE-NESTED\tMISC", "# document_id = a"]
    for one in all_:
        lines += [f"{word}\t{tag}\t_\t_" for word, tag in zip(one.words, one.tags)]
        lines[-1] = lines[-1][:-1] + "EndOfLine|EndOfSentence"
        lines.insert(-1, "# segment_iiif_link = _")
    return "\n".join(lines) + "\n"


def webanno(number, one):
    cells = ["_\t_"] * len(one.words)
    for first, stop, kind in one.entities:
        mark = f"[{10 * number + first}]" if stop - first > 1 else ""
        cells[first:stop] = [f"*{mark}\t{kind}{mark}"] * (stop - first)
    yield f"#Text={one.text}"
    start = 100 * number
    for at, (word, cell) in enumerate(zip(one.words, cells), 1):
        yield f"{number}-{at}\t{start}-{start + len(word)}\t{word}\tNN\t{cell}\t"
        start += len(word) + 1


def pubtator(number, one):
    yield f"{number}|t|Notes."
    yield f"{number}|a|{one.text}"
    yield from (f"{number}\t{a + 7}\t{b + 7}\t{text}\t{kind}\tD01" for a, b, kind, text in one.quoted)
    yield f"{number}\tCID\tD01\tD02"


def rasa_yaml(all_):
    def mark(text, kind):
        return f"[{text}]({kind})" if kind == "PER" else f'[{text}]{{"entity": "{kind}", "role": "to"}}'

    examples = "".join(f"    - {one.marked(mark)}\n" for one in all_)
    lookup = "- lookup: city\n  examples: |\n    - Oslo\n"
    return f'version: "3.1"\nnlu:\n{lookup}- intent: tell\n  examples: |\n{examples}'


def script(all_):
    listed = "".join(f"    {pair(one)!r},  # it's checked\n" for one in all_)
    return (
        f'"""Train (it\'s quick)."""\nimport spacy\n\nDATA = [\n{listed}]\nnlp.add_pipe("ner", {{"a": b}})\n'
    )


WEBANNO_TOP = (
    "#FORMAT=WebAnno TSV 3.3\n#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"
    "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n\n\n"
)
LABEL_STUDIO_HEADER = ["annotation_id", "annotator", "id", "label", "lead_time", "text", "was_cancelled"]

# By file name: the format that nerwin should find, and what writes the text.
TEXT_FORMS = {
    "pairs.json": ("spacy-pairs", lambda all_: json.dumps(list(map(pair, all_)), indent=1)),
    "pairs.jsonl": ("spacy-pairs", json_lines(pair)),
    "annotator.json": (
        "spacy-pairs",
        lambda all_: json.dumps({"classes": ["PER"], "annotations": [None, *map(pair, all_), None]}),
    ),
    "script.py": ("spacy-pairs", script),
    "literal.txt": ("spacy-pairs", lambda all_: repr(list(map(pair, all_)))),
    "spacy-2.json": ("spacy-json", lambda all_: json.dumps(list(map(spacy_2_document, all_)))),
    "lists.jsonl": ("huggingface", json_lines(lambda one: {"tokens": one.words, "ner_tags": one.tags})),
    "lists.json": (
        "huggingface",
        lambda all_: json.dumps({"data": [{"words": one.words, "bio": one.tags} for one in all_]}),
    ),
    "lists.csv": (
        "huggingface",
        table(["", "tokens", "ner_tags"], lambda at, one: [at, one.words, one.tags]),
    ),
    "arrays.csv": (
        "huggingface",
        table(
            ["tokens", "tags"],
            lambda at, one: ["[" + "\n ".join(map(repr, own)) + "]" for own in (one.words, one.tags)],
        ),
    ),
    "strings.csv": ("huggingface", table(["text", "labels"], lambda at, one: [one.text, " ".join(one.tags)])),
    "span-and-type.jsonl": (
        "jsonl",
        json_lines(
            lambda one: {
                "text": one.text,
                "entities": [{"name": text, "span": [a, b], "type": kind} for a, b, kind, text in one.quoted],
            }
        ),
    ),
    "other-names.jsonl": (
        "jsonl",
        json_lines(
            lambda one: {
                "body": one.text,
                "mentions": [{"startOffset": a, "endOffset": b, "tag": kind} for a, b, kind in one.spans],
            }
        ),
    ),
    "inclusive.jsonl": (
        "jsonl",
        json_lines(
            lambda one: {
                "text": one.text,
                "entities": [
                    {"start_idx": a, "end_idx": b - 1, "type": kind, "entity": text}
                    for a, b, kind, text in one.quoted
                ],
            }
        ),
    ),
    "spans.csv": ("jsonl", table(["text", "annotation"], lambda at, one: pair(one))),
    "dataturks.json": ("dataturks", json_lines(dataturks)),
    "cluener.json": (
        "cluener",
        json_lines(
            lambda one: {
                "text": one.text,
                "label": {kind: {text: [[a, b - 1]]} for a, b, kind, text in one.quoted},
            }
        ),
    ),
    "gliner.json": (
        "token-spans",
        json_lines(
            lambda one: {
                "tokenized_text": one.words,
                "ner": [[a, b - 1, kind] for a, b, kind in one.entities],
            }
        ),
    ),
    "spert.json": (
        "token-spans",
        json_lines(
            lambda one: {
                "tokens": one.words,
                "entities": [{"type": kind, "start": a, "end": b} for a, b, kind in one.entities],
            }
        ),
    ),
    "rasa.json": (
        "rasa-json",
        lambda all_: json.dumps({"rasa_nlu_data": {"common_examples": list(map(rasa_example, all_))}}),
    ),
    "label-studio.csv": (
        "label-studio",
        table(LABEL_STUDIO_HEADER, label_studio_row, quoting=csv.QUOTE_NONNUMERIC),
    ),
    "label-studio.tsv": ("label-studio", table(LABEL_STUDIO_HEADER, label_studio_row, delimiter="\t")),
    "nested.json": ("label-studio", lambda all_: json.dumps(list(map(label_studio_task, all_)))),
    "label-studio.conll": (
        "label-studio-conll",
        rows(lambda at, one: map(" -X- _ ".join, zip(one.words, one.tags)), "-DOCSTART- -X- O\n"),
    ),
    "articles.txt": ("pubtator", rows(pubtator)),
    "inception.tsv": ("webanno", rows(webanno, WEBANNO_TOP)),
    "treebank.conllu": ("conllu", rows(conllu)),
    "onto.gold_conll": ("conll-2012", rows(conll_2012, "#begin document (nw/a/00); part 000\n")),
    "hipe.tsv": ("hipe", hipe),
    "names.train": (
        "opennlp",
        rows(lambda at, one: [one.marked(lambda text, kind: f"<START:{kind}> {text} <END>")]),
    ),
    "nlu.yml": ("rasa-yaml", rasa_yaml),
}


def write_brat(path, all_):
    lines = []
    offset = 0
    for one in all_:
        for start, end, kind, text in one.quoted:
            lines.append(f"T{len(lines) + 1}\t{kind} {offset + start} {offset + end}\t{text}\n")
        offset += len(one.text) + 1
    path.with_suffix(".txt").write_text("\n".join(one.text for one in all_), "utf-8")
    path.write_text("".join(lines) + "R1\tWorks Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T1\tsure\n", "utf-8")


def write_docbin(path, all_):
    tokens = pytest.importorskip("spacy.tokens")
    vocab = pytest.importorskip("spacy.vocab").Vocab()
    tokens.DocBin(docs=(tokens.Doc(vocab, one.words, ents=one.tags) for one in all_)).to_disk(path)


def dataset(all_):
    """With numeric tags, whose names are in the metadata."""
    datasets = pytest.importorskip("datasets")
    features = {
        "tokens": datasets.Sequence(datasets.Value("string")),
        "pos_tags": datasets.Sequence(datasets.ClassLabel(names=["NN"])),
        "ner_tags": datasets.Sequence(datasets.ClassLabel(names=TAG_NAMES)),
    }
    columns = {
        "tokens": [one.words for one in all_],
        "pos_tags": [[0] * len(one.words) for one in all_],
        "ner_tags": [list(map(TAG_NAMES.index, one.tags)) for one in all_],
    }
    return datasets.Dataset.from_dict(columns, datasets.Features(features))


OTHER_FORMS = {
    "story.ann": ("brat", write_brat),
    "train.spacy": ("docbin", write_docbin),
    "train.parquet": ("huggingface", lambda path, all_: dataset(all_).to_parquet(path)),
    "saved": ("huggingface", lambda path, all_: dataset(all_).save_to_disk(path, num_shards=2)),
}
FORMS = {name: kind for name, (kind, _) in (TEXT_FORMS | OTHER_FORMS).items()}


def write_form(folder, name, all_):
    path = Path(folder, name)
    if name in TEXT_FORMS:
        path.write_text(TEXT_FORMS[name][1](all_), "utf-8", newline="")
    else:
        OTHER_FORMS[name][1](path, all_)
    return str(path)
