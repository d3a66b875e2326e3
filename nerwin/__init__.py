"""A named-entity tagger that trains in seconds on your own corpus.

tagger = nerwin.train("train.conll")
tagger.tag("Ada flew to Paris.")
"""

TYPE_CHECKING = False  # importing `typing` would slow down start-up
if TYPE_CHECKING:
    from nerwin.api import distill, evaluate, evaluate_predictions, find_suspects, load, train, tune
    from nerwin.api.tag_files import tag_files
    from nerwin.api.tagger import Tagger
    from nerwin.data.entities import Entity
    from nerwin.data.layout_options import LayoutOptions
    from nerwin.errors import NerwinError, NerwinWarning
    from nerwin.evaluation.analysis import Evaluation
    from nerwin.evaluation.scores import Scores
    from nerwin.tools.label_errors import Suspect
    from nerwin.tools.tune import Tuning

__version__ = "0.1.0"
__all__ = [
    "Entity", "Evaluation", "LayoutOptions", "NerwinError", "NerwinWarning", "Scores", "Suspect", "Tagger",
    "Tuning", "distill", "evaluate", "evaluate_predictions", "find_suspects", "load", "tag_files", "train",
    "tune",
]  # fmt: skip

# The module of each name, unless it is `api`. It is imported when the name is first used.
_MODULES = {
    "Entity": "data.entities",
    "Evaluation": "evaluation.analysis",
    "LayoutOptions": "data.layout_options",
    "NerwinError": "errors",
    "NerwinWarning": "errors",
    "Scores": "evaluation.scores",
    "Suspect": "tools.label_errors",
    "Tuning": "tools.tune",
    "tag_files": "api.tag_files",
}


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'nerwin' has no attribute {name!r}")
        from importlib import import_module

        module = _MODULES.get(name, "api")
        return getattr(import_module(f"nerwin.{module}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
