"""One tagger among threads, and across a fork."""

import multiprocessing
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import nerwin
from nerwin.data.documents import Documents
from nerwin.tagging.blas import one_blas_thread

TEXT = "She flew to London. " * 50
forks = pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@contextmanager
def stopped_in_mid_tagging(tagger):
    inside, done = threading.Event(), threading.Event()

    class SlowSentence(list):
        def __iter__(self):
            with one_blas_thread:
                inside.set()
                done.wait(60)
            return super().__iter__()

    thread = threading.Thread(target=tagger.tag_tokens, args=[[SlowSentence(["London"])]])
    thread.start()
    inside.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def holds_in_a_forked_child(check):
    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(not check()))
    child.start()
    child.join(20)
    child.kill()
    return child.exitcode == 0


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_a_thread_neither_waits_for_another_nor_shares_its_vocab(model_path):
    tagger = nerwin.load(model_path)

    def vocab():
        return tagger.session.tag(Documents([TEXT])).tokens.vocab

    ours = vocab()
    with ThreadPoolExecutor(1) as pool, stopped_in_mid_tagging(tagger):
        assert pool.submit(vocab).result(20) is not ours
    assert vocab() is ours


@forks
def test_a_child_forked_while_another_thread_tags_can_tag_and_gets_its_blas_threads_back(model_path):
    tagger = nerwin.load(model_path)
    expected = tagger.tag(TEXT)
    with threadpool_limits(2):
        before = blas_threads()
        with stopped_in_mid_tagging(tagger):
            assert holds_in_a_forked_child(lambda: tagger.tag(TEXT) == expected and blas_threads() == before)


@forks
def test_a_child_forked_while_another_thread_sets_the_blas_limit_can_tag(model_path):
    tagger, inside = nerwin.load(model_path), threading.Event()

    def set_slowly():
        with one_blas_thread._lock:
            inside.set()
            time.sleep(0.2)

    threading.Thread(target=set_slowly).start()
    inside.wait()
    assert holds_in_a_forked_child(lambda: tagger.tag(TEXT))


@pytest.mark.parametrize("words", [[f"w{number}" for number in range(2000)], ["a" * 20_000]])
def test_the_vocab_starts_afresh_after_many_words_or_long_ones(model_path, monkeypatch, words):
    monkeypatch.setattr("nerwin.tagging.session.MOST_CACHED_WORDS", 1000)
    monkeypatch.setattr("nerwin.tagging.session.MOST_CACHED_CHARACTERS", 15_000)
    session = nerwin.load(model_path).session
    first = session.tag_sentences([["Ada"]]).tokens.vocab
    assert session.tag_sentences([words]).tokens.vocab is first
    assert session.tag_sentences([["Ada"]]).tokens.vocab is not first
