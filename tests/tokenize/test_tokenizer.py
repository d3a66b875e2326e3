import json
import textwrap
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerwin.data.corpus import Corpus
from nerwin.data.tokens import Spans, Tokens, Vocab
from nerwin.tokenize.characters import IS_NON_SPACE
from nerwin.tokenize.learning import learn_rules
from nerwin.tokenize.rules import TokenizerOptions, TokenizerRules
from nerwin.tokenize.sentences import LONGEST_SENTENCE
from nerwin.tokenize.tokenizer import Tokenizer

PROSE = (
    "Yesterday the committee gave its prize to Ada Lovelace, who had worked with Charles Babbage on the "
    "Analytical Engine. Dr. John F. Kennedy praised her on the floor of the New York Stock Exchange and "
    "then flew to Rio de Janeiro with Mary Somerville for a holiday."
)
PIECES = [
    *["Ada", "The", "the", "of", "e", "1", "20", "U.S", "Mr", "n't", "'s", "www.", "a@b.io", "http://"],
    *"éñ한中文カがก\u0e49क\u093f😀🏽🇩",
    *".,!?'\"’“”()-@#$/:;_。…",
    *" \t\n\r\xa0\x85\u2028\x1f\0\u0301\u200b\u200d\ufeff\ufe0f\xad\ud800",
    *[" ", " ", ". ", "\n", "\r\n"],
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=40).map("".join)


def learn(lines, repeats=10, **options):
    tokens = Tokens.of_sentences([line.split() for line in lines] * repeats, Vocab())
    none = np.zeros(0, int)
    corpus = Corpus(tokens, Spans(none, none, none, []), np.zeros(len(tokens), int), [])
    learned = learn_rules(corpus, TokenizerOptions(**options))
    assert TokenizerRules.from_json(json.loads(json.dumps(learned.to_json()))) == learned
    return learned


def tokenize(text, rules=None):
    return [" ".join(words) for words in Tokenizer(rules or TokenizerRules()).tokenize([text]).sentences()]


ALL_CONVENTIONS = pytest.mark.parametrize(
    "rules",
    [
        TokenizerRules(),
        learn(["中 文 2 0 。"]),
        learn(["中文 カが ก้ก l' eau e-mail", "E . coli - like a - b c - d e - f 1 . 5"]),
        learn([PROSE], words="treebank", sentences="punkt"),
    ],
    ids=["default", "characters", "words", "nltk"],
)


def test_white_space_is_what_python_calls_so():
    codes = np.arange(0x110000)
    assert codes[~IS_NON_SPACE.take(codes, mode="clip")].tolist() == [
        c for c in range(0x110000) if chr(c).isspace()
    ]


@ALL_CONVENTIONS
@settings(max_examples=100)
@given(st.lists(TEXTS, max_size=4))
def test_offsets_are_exact_nothing_is_lost_and_texts_are_independent(rules, texts):
    tokens = Tokenizer(rules).tokenize(texts)
    assert (np.diff(tokens.sentence_bounds) > 0).all()
    assert len(tokens.document_bounds) == len(texts) + 1
    for number, text in enumerate(texts):
        bounds = tokens.sentence_bounds[
            tokens.document_bounds[number] : tokens.document_bounds[number + 1] + 1
        ]
        words = tokens.words(bounds[0], bounds[-1])
        starts, ends = tokens.starts[bounds[0] : bounds[-1]], tokens.ends[bounds[0] : bounds[-1]]
        assert words == [text[start:end] for start, end in zip(starts, ends)]
        assert all(words) and (starts[1:] >= ends[:-1]).all()
        assert "".join(words) == "".join(text.split())
        assert Tokenizer(rules).tokenize([text]).sentence_bounds.tolist() == (bounds - bounds[0]).tolist()


@ALL_CONVENTIONS
@given(TEXTS)
def test_the_way_a_text_is_saved_changes_nothing(rules, text):
    def plain(variant):
        straight = str.maketrans("‘’“”", "''\"\"")
        return [unicodedata.normalize("NFD", line).translate(straight) for line in tokenize(variant, rules)]

    text = text.replace("\r", "")
    variants = [text.replace("\n", end) for end in ("\r\n", "\r", " \t\n")]
    variants += [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    variants += [text + "\n", text.replace("'", "’").replace('"', "”")]
    assert [plain(variant) for variant in variants] == [plain(text)] * len(variants)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\"Ada's dog (Rex) can’t,\" O'Brien said", "\" Ada 's dog ( Rex ) ca n’t , \" O'Brien said"),
        ("ADA'S AT&T shouldn't've", "ADA 'S AT&T should n't 've"),
        ("$1,250.50 or 5% at 10:30, 1/2--no", "$ 1,250.50 or 5 % at 10:30 , 1/2 -- no"),
        ("(see https://a.org/x_(y)?q=1&r=2).", "( see https://a.org/x_(y)?q=1&r=2 ) ."),
        ("ada.l+x@mail.co.uk, @ada_l #NER2024 :-)", "ada.l+x@mail.co.uk , @ada_l #NER2024 :-)"),
        ("a U.S.-led, e.g., Ph.D. plan", "a U.S.-led , e.g. , Ph.D. plan"),
        ("Paris😀👍🏽👩\u200d👩\u200d👧🇩🇰🇫🇷❤️", "Paris 😀 👍🏽 👩\u200d👩\u200d👧 🇩🇰 🇫🇷 ❤️"),
        ("\ufeffJose\u0301, Love\xadlace\u200b, \u200b", "\ufeffJose\u0301 , Love\xadlace\u200b , \u200b"),
        ("नई दिल्ली, می\u200cروم", "नई दिल्ली , می\u200cروم"),
        ("北京iPhone15，น้ำ", "北 京 iPhone15 ， น้ำ"),
    ],
)
def test_words(text, expected):
    assert tokenize(text) == [expected]


@pytest.mark.parametrize(
    "expected",
    [
        "Dr. J. Smith left St. Louis. |He came back!! |Why?",
        "She joined Acme Inc. in the U.S. |The U.S. Army did not.",
        'He said "Go home." |"Why?" she asked. |(It rained.) |Ada left.',
        "It is 5 kms. from here... Ada said so... |It was.",
        "dr. smith left st. louis. |he came back. |why?",
        "GEN. SMITH LEFT THE U.S. AND ST. LOUIS. |HE CAME BACK.",
        "It rained.|The end.",
        "他说：“走吧。”|她来了。|“好！”|（完。）|是",
        "1. Ada Lovelace\n|2. Charles Babbage\n",
        "Ada Lovelace\n|Charles Babbage\n",
        "ada lovelace\n|charles babbage\n",
        "ADA LOVELACE\n|CHARLES BABBAGE",
        "Apple Inc.\n|Microsoft Corp.\n|eBay\n",
        "Ada Lovelace\n|Charles Babbage wrote to her.",
        "Interview with Ada Lovelace\n|Charles Babbage spoke on Monday.",
        "Storms close the port of Hamburg\n|Berlin promises help for the north\n|Paris stays dry",
        "where is a cheap diner in boston\n|chicago pizza near me\n",
        "We met these people:\n|- Ada Lovelace\n|- Charles Babbage.",
        "She wrote to Ada\n\n|Lovelace never answered.",
        "The prize went to Ada\nLovelace last year.",
        "I met Ada\nLovelace in London last week.",
        "he gave the prize to ada\nlovelace last year.",
        "Shares fell sharply on Monday morning on the New\nYork Stock Exchange.",
        "The shares fell sharply on Monday on the New York\nStock Exchange.",
        "Yesterday we spoke to John\nF. Kennedy about it.",
        "He works at the Bank of\nEngland.",
    ],
)
def test_sentences(expected):
    found = [sentence.replace(" ", "") for sentence in tokenize(expected.replace("|", ""))]
    assert found == ["".join(sentence.split()) for sentence in expected.split("|")]


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_wrapping_changes_nothing(case):
    for width in range(40, 121):
        assert tokenize(textwrap.fill(case(PROSE), width)) == tokenize(case(PROSE)), width


@pytest.mark.parametrize(
    "title", ["A prize for Ada Lovelace", "ADA LOVELACE WINS THE FIRST BIG PRIZE OF THE YEAR"]
)
def test_a_title_stays_apart_from_wrapped_prose(title):
    assert tokenize(f"{title}\n{textwrap.fill(PROSE, 50)}") == [title, *tokenize(PROSE)]


def test_an_endless_sentence_is_cut_between_names():
    sentences = tokenize("Ada King Lovelace, Charles Babbage, " * 500)
    assert all(len(line.split()) <= LONGEST_SENTENCE and line.endswith(",") for line in sentences)


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a-", "a@", "a'", ".)", "é", "\u0301", "中", "www.", '。"', "a. "]
)
def test_a_huge_chunk_is_cut_whole(unit):
    text = unit * 20_000
    tokens = Tokenizer(TokenizerRules()).tokenize([text])
    assert "".join(tokens.words()) == text.replace(" ", "")
    assert np.diff(tokens.sentence_bounds).max() <= LONGEST_SENTENCE


@pytest.mark.parametrize(
    ("corpus", "text", "expected"),
    [
        (["a well - known x - ray", "an e-mail"] + ["x - y"] * 3, "Sino-Thai e-mail", ["Sino - Thai e-mail"]),
        (["E . coli at 1 . 5 mg ."], "S. pombe at 2.5. It grew.", ["S . pombe at 2 . 5 .", "It grew ."]),
        (["Ada's dog isn't here"], "Bob's cat doesn't", ["Bob's cat doesn't"]),
        (["l' eau d' Évian aujourd'hui"], "L’Italie d'Anne aujourd'hui", ["L’ Italie d' Anne aujourd'hui"]),
        (["Ankara 'da kaldı"], "İzmir'da", ["İzmir 'da"]),
        (["den 10. maj hos kgl. hof ."], "3. juni i Kgl. Teater i 1990.", ["3. juni i Kgl. Teater i 1990 ."]),
        (["it costs $5 or 10%"], "$7 or 20%", ["$7 or 20%"]),
        (["hi @ ada"], "hi @bob", ["hi @ bob"]),
        (["他 1 9 6 3 年 生 ；"], "李明2020年任CEO；他走", ["李 明 2 0 2 0 年 任 C E O ；", "他 走"]),
        (["北京 大学 北京大学生 在 2020 年"], "他在北京大学2021年", ["他 在 北京 大学 2021 年"]),
        (["ฉัน ไป ที่ ตลาด"], "ฉันไปเชียงใหม่ที่ตลาด", ["ฉัน ไป เชียงใหม่ ที่ ตลาด"]),
        (["Denne bog og denne pen"], "Han kom til U.S. Denne gik", ["Han kom til U.S.", "Denne gik"]),
    ],
)
def test_conventions_follow_the_corpus(corpus, text, expected):
    assert tokenize(text, learn(corpus)) == expected
    assert tokenize(text) != expected


@pytest.mark.parametrize("corpus", [[], ["Ada"], ["where is the diner"]])
def test_a_corpus_without_evidence_keeps_the_defaults(corpus):
    assert tokenize(PROSE, learn(corpus, repeats=1)) == tokenize(PROSE)
    assert len(tokenize(PROSE, learn(corpus, repeats=1, sentences="punkt"))) == 2


def test_treebank_cuts_as_nltk_does_but_rewrites_nothing():
    from nltk.tokenize import TreebankWordTokenizer

    text = 'Mr. Li cannot pay "AT&T" $3.50 (or 5%), and/or he\'s gonna leave @home.'
    words = TreebankWordTokenizer().tokenize(text)
    expected = " ".join(words).replace("``", '"').replace("''", '"')
    assert tokenize(text, learn([PROSE], words="treebank")) == [expected]


def test_punkt_decides_sentences_within_lines():
    rules = learn(["Ada left .", "She met Dr. Li ."], sentences="punkt")
    assert tokenize("A title\nAda met Dr. Li today. she left.", rules) == [
        "A title",
        "Ada met Dr. Li today .",
        "she left .",
    ]
