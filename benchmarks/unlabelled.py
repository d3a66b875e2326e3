"""English text for a teacher to label, from NLTK's data, without any labels that it came with."""

import html
import re

import nltk
import prose
from nltk.corpus import brown, conll2000, ieer, masc_tagged, rte

from nerwin.tokenize.rules import TokenizerRules
from nerwin.tokenize.tokenizer import Tokenizer

_TREEBANK = {"``": '"', "''": '"', "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}"}


def write_sentences(nltk_data, path):
    """A sentence on each line. Returns the number of tokens."""
    nltk.data.path.insert(0, str(nltk_data))
    raw = [html.unescape(text) for text in prose.documents(nltk_data)]
    raw += [re.sub("<[^>]*>", "", text) for text in re.findall("(?s)<TEXT>(.*?)</TEXT>", ieer.raw())]
    raw += [text for pair in rte.pairs(rte.fileids()) for text in (pair.text, pair.hyp)]
    sentences = list(
        Tokenizer(TokenizerRules()).tokenize([re.sub("``|''", '"', text) for text in raw]).sentences()
    )
    for corpus in (brown, conll2000, masc_tagged):
        sentences += [[_TREEBANK.get(word, word) for word in words] for words in corpus.sents()]
    path.write_text("".join(" ".join(words) + "\n" for words in sentences), "utf-8")
    return sum(map(len, sentences))
