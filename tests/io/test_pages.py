import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import nerwin
from nerwin.evaluation import page
from nerwin.io.pages import Highlighter

TEST = ROOT / "data/test.conll"
MARKUP = "<img/src=x>&amp;\"'</script><!--"


@pytest.fixture
def browse(tmp_path):
    """Opens a page in a frame of that width, and gives what the script returns. `$` finds elements."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")

    def visit(path, script, width=1000, dark=False):
        (tmp_path / "frame.html").write_text(
            f'<meta charset="utf-8"><iframe width="{width}" height="800" src="{path}"></iframe><pre></pre>'
            "<script>onload = () => { const page = frames[0].document;"
            "const $ = (query) => [...page.querySelectorAll(query)];"
            f"document.querySelector('pre').append(JSON.stringify((() => {{ {script} }})())) }}</script>",
            "utf-8",
        )
        flags = [
            *("--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"),
            *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
            f"--user-data-dir={tmp_path / 'profile'}",
            f"--blink-settings=preferredColorScheme={int(not dark)}",
        ]
        command = [chromium, *flags, (tmp_path / "frame.html").as_uri()]
        shown = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
        return json.loads(html.unescape(re.search("<pre>(.*)</pre>", shown)[1]))

    return visit


@given(st.text("<>&\"'a;# \nא", min_size=2), st.text("<>&\"'a", min_size=1))
def test_marked_text_is_the_same_text(text, label):
    marked = Highlighter([label])(text, [(1, len(text), 0, "0.5")])
    assert list(map(html.unescape, re.split("<[^>]*>", marked))) == [text[:1], text[1:], label, "", ""]


@pytest.mark.parametrize("kind", ["text", "lines", "tokens"])
def test_the_tag_page_has_the_entities_of_jsonl(run, model_path, kind):
    arguments = ("tag", ROOT / "data/sample.txt", "--model", model_path, "--from", kind, "--to")
    records = map(json.loads, run(*arguments, "jsonl").stdout.splitlines())
    marks = re.findall('title="score ([^"]*)">([^<]*)<small>([^<]*)', run(*arguments, "html").stdout)
    assert marks
    assert [(float(score), html.unescape(text), label) for score, text, label in marks] == [
        (entity["score"], entity["text"], entity["label"])
        for record in records
        for entity in record["entities"]
    ]


def test_what_cannot_be_shown_is_spelled_out(run, model_path):
    given = '{"text": "a \\ud800 \\u0000 b"}'
    result = run(
        "tag", "--model", model_path, "--from", "jsonl", "--to", "html", "--min-score", 1, stdin=given
    )
    assert "<p>a \\ud800 \\u0000 b</p>" in result.stdout


def test_the_eval_page_replaces_only_a_page(run, model_path):
    shutil.copy(TEST, "test.conll")
    for target, status in (("test.conll", 2), ("-", 2), ("no/folder.html", 2), ("report", 0), ("report", 0)):
        assert run("eval", "--model", model_path, "--html", target).exit_code == status
    assert Path("test.conll").read_bytes() == TEST.read_bytes()


def test_the_eval_page_bounds_its_errors_and_says_so(model_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_MISTAKES", 7)
    written = nerwin.evaluate(nerwin.load(model_path), TEST).to_html()
    assert written.count("<li data-kind") == 7
    assert "These are 7 of the" in written


@pytest.mark.parametrize("dark", [False, True])
def test_the_tag_page_in_a_narrow_browser(run, model_path, browse, dark):
    text = f"She flew to Paris. {MARKUP}\n\nשלום מן London היום\n{'x' * 300}"
    Path("a&amp;.txt").write_text(text, "utf-8")
    run("tag", "a&amp;.txt", "--model", model_path, "--output", "page.html")
    script = """
        const marks = $("main mark").length, overflow = page.body.scrollWidth - page.body.clientWidth;
        const counted = $("#legend mark").reduce((sum, mark) => sum + +mark.firstChild.data, 0);
        $("small").forEach((label) => label.remove());
        const paper = getComputedStyle(page.body).backgroundColor;
        return [$("h2, main p").map((part) => part.textContent), marks, counted, overflow, paper];
    """
    texts, marks, counted, overflow, paper = browse("page.html", script, 320, dark)
    assert texts == ["a&amp;.txt", text]
    assert marks == counted > 0 == overflow
    assert (paper != "rgb(255, 255, 255)") == dark


def test_each_count_of_the_eval_page_shows_that_many_errors(run, model_path, browse):
    Path("gold.conll").write_text(TEST.read_text() * 2)
    printed = json.loads(
        run("eval", "gold.conll", "--model", model_path, "--html", "page.html", "--json").stdout
    )
    script = """
        const shown = () => {
            while (!$("#more")[0].hidden) $("#more")[0].click();
            return $("#errors li").reduce((sum, row) => sum + +row.dataset.count, 0);
        };
        const first = $("#errors li").length, all = shown(), kind = $("select")[0];
        kind.value = "missed";
        kind.dispatchEvent(new Event("change", { bubbles: true }));
        const missed = shown();
        const cells = $("td button").map((cell) => (cell.click(), [+cell.innerText, shown()]));
        return [first, all, missed, cells, $("circle").length, page.body.scrollWidth - page.body.clientWidth];
    """
    first, every, missed, cells, points, overflow = browse("page.html", script, 320)
    assert (every, missed) == (sum(printed["errors"].values()), printed["errors"]["missed"])
    assert 0 < first <= min(100, every // 2)
    assert len(cells) > 10 and all(count == shown for count, shown in cells)
    assert (points, overflow) == (2 * len(nerwin.load(model_path).model.metadata.epochs), 0)


def test_markup_in_the_eval_page_stays_text(run, browse):
    Path("both").write_text(f"Ada B-PER B-PER\nsaw O O\n{MARKUP} B-{MARKUP} B-PER\n")
    assert run("eval", "--predictions", "both", "--html", "page.html").exit_code == 0
    script = """
        $("td button")[0].click();
        return [$("#errors p").map((line) => line.textContent), $("select")[1].value, $("img").length];
    """
    assert browse("page.html", script) == [[f"Ada saw {MARKUP}{MARKUP}", f"Ada saw {MARKUP}PER"], MARKUP, 0]


def test_the_eval_page_groups_repeats_and_searches_all_of_them(run, browse):
    sentences = [f"Bo{number} B-PER O\nleft O O\n" for number in range(150)]
    sentences += [f"in O O\nOslo B-LOC B-ORG\n{word} O O\n" for word in ("today", "again", "tonight")]
    Path("both").write_text("\n".join(sentences))
    assert run("eval", "--predictions", "both", "--html", "page.html").exit_code == 0
    script = """
        const box = $("input")[0];
        const search = (words) => {
            box.value = words;
            box.dispatchEvent(new Event("input", { bubbles: true }));
            return [$("#errors li").length, $("output")[0].value, $("details[open]").length];
        };
        const top = [$("#errors b")[0].textContent, $("#errors details p").length];
        return [top, ...["oslo TONIGHT", "oslo", "Bo149", "PER", ""].map(search)];
    """
    assert browse("page.html", script) == [
        ["wrong type 3 times", 2],
        [1, "3 of 153", 1],
        [1, "3 of 153", 0],
        [1, "1 of 153", 0],
        [0, "0 of 153", 0],
        [100, "153 of 153", 0],
    ]


@pytest.mark.parametrize("stem", ["T", "ORGANIZATION_", "Adverse_drug_reaction_or_side_effect_"])
def test_twelve_types_fit_a_laptop_screen(run, browse, stem):
    pairs = [(gold, predicted) for gold in range(12) for predicted in range(12)]
    rows = "".join(f"Ada B-{stem}{gold} B-{stem}{predicted}\nleft O O\n\n" for gold, predicted in pairs)
    Path("both").write_text(rows * 100)
    assert run("eval", "--predictions", "both", "--html", "page.html").exit_code == 0
    script = """
        const clipped = $("body, .scrolls, th, td").filter((part) => part.scrollWidth > part.clientWidth);
        return [$("table")[1].rows[0].cells.length, clipped.map((part) => part.tagName)];
    """
    assert browse("page.html", script, 1280) == [2 + 12 + 3, []]
