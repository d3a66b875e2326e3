"""Which files a folder stands for."""

import os
from pathlib import Path

import pytest

from nerwin.io.input_files import find_files

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")


@pytest.fixture(autouse=True)
def tree(run):
    for name in ("in/m.txt", "in/sub/n.txt", "in/.store/h.txt", "other/deep/o.txt", "other/p.txt", "top.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("She flew to Paris.")


@pytest.mark.parametrize(
    ("links", "added"),
    [
        ({"in/a": "../other"}, ["in/a/deep/o.txt", "in/a/p.txt"]),
        ({"in/a": "../other/deep", "in/b": "../other", "in/c": "../other"}, ["in/a/o.txt", "in/b/p.txt"]),
        ({"in/a.txt": "../other/p.txt", "in/b": "../other"}, ["in/a.txt", "in/b/deep/o.txt"]),
        ({"in/a": "sub", "in/b.txt": "m.txt"}, []),
        ({"in/a": ".store"}, ["in/a/h.txt"]),
        ({"in/a": ".", "in/b": "..", "in/sub/c": ".."}, []),
        ({"in/a": "../other/deep", "other/deep/back": "../../in"}, ["in/a/o.txt"]),
        ({"in/a": "a", "in/b": "nowhere"}, ["in/a", "in/b"]),
    ],
)
def test_links_are_followed_and_each_file_is_found_once(links, added):
    for link, target in links.items():
        Path(link).symlink_to(target)
    assert list(find_files(["in"])) == [*added, "in/m.txt", "in/sub/n.txt"]


def test_an_output_in_a_linked_folder_is_not_replaced(run, model_path):
    Path("in/a").symlink_to("../other")
    assert run("tag", "--model", model_path, "in", "--output", "other/p.txt").exit_code == 2
    assert Path("other/p.txt").read_text() == "She flew to Paris."
