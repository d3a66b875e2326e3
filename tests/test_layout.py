import ast
from graphlib import TopologicalSorter

from conftest import ROOT, imported_by

LAYERS = [
    "cli",
    "integrations",
    "api",
    "tools",
    "config",
    "training",
    "evaluation",
    "embeddings",
    "io",
    "tagging",
    "model",
    "features",
    "tokenize",
    "data",
    "files",
    "messages",
    "terminal",
    "options",
    "errors",
]


def imports():
    """For each module, the nerwin modules that it imports: also late, or only for type checking."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "nerwin").rglob("*.py")
    }
    found = {name: set() for name in paths if name not in ("nerwin", "nerwin.__main__")}
    for name, imported in found.items():
        for node in ast.walk(ast.parse(paths[name].read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                members = (f"{node.module}.{member.name}" for member in node.names)
                imported |= {member if member in paths else node.module for member in members}
            elif isinstance(node, ast.Import):
                imported |= {member.name for member in node.names}
        imported.intersection_update(found)
    return found


def test_imports_run_down_the_layers():
    def layer(module):
        return LAYERS.index(module.split(".")[1])

    assert [
        (name, other) for name, own in imports().items() for other in own if layer(other) < layer(name)
    ] == []


def test_no_modules_import_each_other():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_slow_imports_wait_until_they_are_needed(model_path):
    assert "numpy" not in imported_by("--help")
    modules = imported_by("tag", "--model", model_path)
    assert "numpy" in modules and not modules & {"nltk", "yaml", "tqdm", "multiprocessing", "nerwin.training"}


def test_tagging_columns_imports_nothing_that_only_corpora_need(model_path):
    modules = imported_by("tag", "--model", model_path, ROOT / "data" / "test.conll", "--to", "conll")
    assert "nerwin.io.columns.stream" in modules
    assert not modules & {"numpy.ma", "nerwin.data.corpus", "nerwin.io.columns.reader"}
