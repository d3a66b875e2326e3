import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from nerwin.data import duplicates
from nerwin.data.tokens import Tokens, Vocab
from nerwin.io.corpora import read_corpus
from nerwin.tools.check import serious_problems


def write(name, *sentences):
    """Sentences as `word/TAG word`."""
    rows = [[word if "/" in word else word + "/O" for word in sentence.split()] for sentence in sentences]
    Path(name).write_text("".join("\n".join(row).replace("/", "\t") + "\n\n" for row in rows))
    return name


CLEAN = [f"Ada/B-PER Byron/I-PER wrote page p{number}" for number in range(10)]


def problems(run, *files):
    report = json.loads(run("check", *files, "--json").stdout)
    return [(problem["kind"], problem["file"], problem["line"]) for problem in report["problems"]]


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=4), max_size=20))
def test_keys_are_equal_just_for_equal_sentences(sentences):
    keys = duplicates.sentence_keys(Tokens.of_sentences(sentences, Vocab())).tolist()
    assert [keys.index(key) for key in keys] == [sentences.index(words) for words in sentences]


def test_keys_do_not_depend_on_blocks():
    sentences = [["a"], ["b", "a"], ["a", "b"]] * duplicates.BLOCK_SENTENCES
    keys = duplicates.sentence_keys(Tokens.of_sentences(sentences, Vocab())).tolist()
    assert keys == keys[:3] * duplicates.BLOCK_SENTENCES


def test_sizes_of_a_clean_file(run):
    report = json.loads(run("check", write("a.conll", *CLEAN), "--json").stdout)
    assert (report["sentences"], report["tokens"], report["entities"]) == (10, 50, {"PER": 10})
    assert report["problems"] == []
    shown = run("check", "a.conll").stdout
    assert "sentences 10, tokens 50" in shown and "No problems found" in shown


def test_problems_have_file_and_line(run):
    write("train.conll", *CLEAN, "Ada/B-per Byron wrote page p0", "to Rome/I-PER", "Bo/B-PER left")
    write("dev.conll", "in Oslo/B-LOC", CLEAN[3], "Bo left")
    found = problems(run, "dev.conll", "train.conll")
    assert [line for kind, _, line in found if kind.startswith("illegal")] == [68]
    assert [problem for problem in found if not problem[0].startswith("illegal")] == [
        ("conflicting-labels", "train.conll", 61),
        ("conflicting-labels", "dev.conll", 10),
        ("rare-type", "train.conll", 61),
        ("type-case", "train.conll", 61),
        ("missing-type", "dev.conll", 2),
        ("shared-sentence", "dev.conll", 4),
        ("shared-sentence", "dev.conll", 10),
    ]
    assert "dev.conll:4: the sentence 'Ada Byron wrote page p3' is also at train.conll:19" in (
        run("check", "train.conll", "dev.conll").stdout
    )


def test_a_file_without_entities_or_tokens(run):
    Path("a.jsonl").write_text('{"text": "", "entities": []}')
    assert ("no-entities", "a.jsonl", 0) in problems(run, "a.jsonl", write("b.conll", *CLEAN))


def test_escape_codes_do_not_reach_the_terminal(run):
    write("a.conll", "\x1b[2J\x9b/B-X", "\x1b[2J\x9b")
    assert not {"\x1b", "\x9b"} & set(
        run("check", "a.conll").stdout + run("check", "a.conll", "--json").stdout
    )


def test_train_hears_only_of_serious_problems(run):
    train = read_corpus([write("train.conll", *CLEAN)])
    fresh = [f"Bo/B-PER read page p{number}" for number in range(40)]
    assert serious_problems(train, {"dev": read_corpus([write("dev.conll", CLEAN[0], *fresh)])}) == []
    leaky = read_corpus([write("dev.conll", *CLEAN[:3], "in Oslo/B-LOC", "at Acme/B-ORG")])
    missing, shared = serious_problems(train, {"dev": leaky})
    assert missing.startswith("dev.conll:20: type 'LOC' is missing") and "1 more" in missing
    assert shared.startswith("dev: 3 of its 5 sentences")
