import logging
import threading
import warnings

import pytest
from conftest import ROOT, imported_by
from tqdm import tqdm

import nerwin
from nerwin import messages
from nerwin.data.corpus import Corpus

logger = logging.getLogger("nerwin.example")


def test_the_console_prefixes_by_level_and_escapes_controls(capsys):
    with messages.console():
        logger.info("100% read \x1b[2J")
        logger.warning("odd")
        logger.error("wrong")
    assert capsys.readouterr().err == "100% read \\u001b[2J\nwarning: odd\nerror: wrong\n"


def test_quiet_decides_by_level_and_ends_with_the_run(capsys):
    with messages.console():
        messages.hide_notes()
        logger.info("warning: skipped")
        logger.warning("files were merged")
    with messages.console():
        logger.info("a note")
    assert capsys.readouterr().err == "warning: files were merged\na note\n"


def test_a_message_clears_a_bar_and_draws_it_again(capsys):
    with messages.console(), tqdm(total=2, bar_format="BAR"):
        logger.warning("odd")
    assert "\r   \rwarning: odd\n\rBAR" in capsys.readouterr().err


@pytest.mark.parametrize("verbose", [False, True])
def test_python_callers_get_each_warning_once_at_their_own_line(capsys, verbose):
    with pytest.warns(nerwin.NerwinWarning) as caught, messages.as_warnings(verbose):
        logger.info("a note")
        logger.warning("odd")
        logger.warning("odd")
    assert [(str(one.message), one.filename) for one in caught] == [("odd", __file__)]
    assert capsys.readouterr().err == ("a note\n" if verbose else "")


def test_calls_in_two_threads_do_not_repeat_each_others_warnings():
    def call():
        with messages.as_warnings():
            logger.warning("odd")

    with pytest.warns(nerwin.NerwinWarning) as caught, messages.as_warnings():
        thread = threading.Thread(target=call)
        thread.start()
        thread.join()
    assert len(caught) == 1


def test_a_warning_can_be_made_an_error(model_path):
    with warnings.catch_warnings(), pytest.raises(nerwin.NerwinWarning, match="was trained on"):
        warnings.simplefilter("error", nerwin.NerwinWarning)
        nerwin.evaluate(nerwin.load(model_path), ROOT / "data/train.conll")


def test_help_does_not_import_the_handlers():
    assert "nerwin.messages" not in imported_by("--help")


@pytest.mark.parametrize("call", ["train", "evaluate", "tune", "find_suspects"])
def test_each_python_function_passes_on_the_librarys_warnings(call, model_path, monkeypatch, capsys):
    """`distill` has its own test, as it needs a teacher."""
    construct = Corpus.__init__

    def warning(self, *arguments, **options):
        logger.warning("odd")
        construct(self, *arguments, **options)

    monkeypatch.setattr(Corpus, "__init__", warning)
    dev = ROOT / "data/dev.conll"
    config = {"data": {"train": dev}, "training": {"epochs": 1}}
    calls = {
        "train": lambda: nerwin.train(config),
        "evaluate": lambda: nerwin.evaluate(nerwin.load(model_path), dev),
        "tune": lambda: nerwin.tune(config, seconds=1),
        "find_suspects": lambda: nerwin.find_suspects(dev),
    }
    with pytest.warns(nerwin.NerwinWarning) as caught:
        calls[call]()
    assert [one.filename for one in caught if str(one.message) == "odd"] == [__file__]
    assert capsys.readouterr().err == ""


def test_verbose_training_prints_its_notes(capsys):
    nerwin.train(ROOT / "configs/fast.yaml", ["training.epochs=1"], verbose=True)
    assert "epoch  1" in capsys.readouterr().err
