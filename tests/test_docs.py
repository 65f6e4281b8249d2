"""Everything that the manual, the notebooks and --help tell people to run. CONTRIBUTING.md has the rules."""

import os
import re
import runpy
import shlex
import shutil
import sys
from contextlib import redirect_stderr
from pathlib import Path

import nbclient
import nbformat
import pytest

from cogmaps import progress
from cogmaps.data import wu2020
from tests.shown_output import LEFT_OUT, matches, rewritten, unsupported

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(
    r"^```(?P<language>python|bash)\n(?P<code>.*?)^```\n"
    r"(?:\n(?:<!-- within (?P<percent>\d+)% -->\n)?```output\n(?P<shown>.*?)^```\n"
    r"(?=\n(?P<comment>[^#|!`\n][^\n]*\n(?:[^\n]+\n)*)|))?",
    re.MULTILINE | re.DOTALL,
)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples" / "my_models.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "110")
    return tmp_path


@pytest.fixture
def downloaded(folder, shared, monkeypatch):
    """`cogmaps data wu2020` finds its files in the cache."""
    cache = folder / "cache" / "data" / wu2020.RELEASE.commit
    shutil.copytree(shared / "wu2020" / "data", cache, copy_function=shutil.copyfile)
    cache.chmod(0o755)
    monkeypatch.setenv("COGMAPS_CACHE", str(folder / "cache"))


@pytest.fixture
def run_example(folder, cli, capsys, request, monkeypatch):
    """Run a block of a page, and give what Python printed or what a terminal would show of the commands."""
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", float("inf"))
    namespace = {"__name__": "manual"}

    def run(language, code):
        if saved := re.match(r"# (\w+\.py)\n", code):
            (folder / saved[1]).write_text(code, "utf-8")
            return ""
        if language == "python":
            capsys.readouterr()
            exec(compile(code, "example", "exec"), namespace)
            return capsys.readouterr().out
        if "cogmaps data wu2020" in code:
            request.getfixturevalue("downloaded")
        printed = ""
        for line in code.replace("\\\n", " ").splitlines():
            command, _, target = line.partition(" > ")
            program, *arguments = shlex.split(command, comments=True) or ["#"]
            assert program in ("cogmaps", "#"), f"Fence what the tests cannot run as console: {line}"
            if program == "cogmaps":
                with redirect_stderr(sys.stderr if target else sys.stdout):
                    outcome = cli(*arguments)
                assert outcome.status == 0, f"{line}\n{outcome.out}{outcome.err}"
                if target:
                    (folder / target.split()[0]).write_text(outcome.out, "utf-8")
                printed += outcome.err if target else outcome.out
        return re.sub(r"(?m)^Compiling .*\n", "", printed)

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_print_what_it_shows(page, run_example, folder):
    text, faults = page.read_text("utf-8"), []

    def checked(example):
        printed, shown = run_example(example["language"], example["code"]), example["shown"]
        if shown is None:
            return example[0]
        notes = LEFT_OUT if example["language"] == "bash" and shown.strip() else ""
        if not (shown.strip() and matches(notes + shown, printed, int(example["percent"] or 1) / 100)):
            faults.append(f"{example['code']}\nThe page shows:\n{shown}\nIt printed:\n{printed}")
        fresh = rewritten(notes + shown, printed).removeprefix(notes)
        return text[example.start() : example.start("shown")] + fresh + "```\n"

    fresh = EXAMPLE.sub(checked, text)
    if os.environ.get("COGMAPS_REWRITE_DOCS"):
        page.write_text(fresh, "utf-8")
        for picture in re.findall(r"\]\((figures/[^)]+)\)", text):
            if (drawn := folder / Path(picture).name).exists():
                shutil.copy(drawn, page.parent / picture)
    else:
        assert not faults, "\n\n".join(faults)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_quotes_only_numbers_that_it_shows(page):
    text = page.read_text("utf-8")
    examples = [example for example in EXAMPLE.finditer(text) if example["shown"] is not None]
    assert len(examples) == text.count("```output"), "An output block must follow its example directly."
    for example in examples:
        assert not unsupported(example["comment"] or "", example[0]), example["comment"]
    quotations = "\n".join(re.findall(r"^> .*", text, re.MULTILINE))
    assert not unsupported(quotations, "".join(example[0] for example in EXAMPLE.finditer(text)))


def test_the_readmes_speeds_are_the_measured_ones():
    readme, measured = ((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/performance.md"))
    speeds = re.findall(r"(\d[\d.,]*)\s(s|times)\b", readme)
    assert speeds
    for number, unit in speeds:
        after = r"\ss\b" if unit == "s" else r"(\stimes| \|)"  # a ratio may stand alone in a table's cell
        assert re.search(rf"(?<![\d.]){re.escape(number)}{after}", measured), (
            f"{number} {unit} is not measured"
        )


@pytest.mark.parametrize(
    ("shown", "is_right"),
    [
        ("gp2 0.35 of 129\nbmt -0.080 in 1.5 s", True),
        ("gp2   0.36 of 129 bmt -0.081 in 40 s", True),
        ("... bmt -0.08 ...", True),
        ("gp2 0.37 ...", False),
        ("gp2 0.35 of 126 ...", False),
        ("gp3 ...", False),
        ("... bmt 0.080 ...", False),
        ("... bmt ... gp2 ...", False),
        ("gp2 0.35 of 129", False),
        ("bmt -0.080 in 1.5 s", False),
    ],
)
def test_a_wrong_number_or_word_does_not_match(shown, is_right):
    assert matches(shown, "gp2 0.351 of 129\nbmt -0.080 in 1.5 s\n") == is_right


def test_rewriting_mends_numbers_and_keeps_what_was_left_out():
    assert rewritten("...\nbmt 0.5\n...\n", "gp 0.35\nbmt 0.08\nDone.\n") == "...\nbmt 0.08\n...\n"
    assert rewritten("rw 0.5\n", "gp 0.35\n") == "gp 0.35\n"


def test_prose_may_round_a_number_but_not_change_it():
    assert unsupported("R² is 0.35, or 35%, not 0.36, with `--seed 7`.", "gp 0.351") == ["0.36"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.name)
def test_a_notebook_runs_and_shows_its_results(path, folder):
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=str(folder), timeout=600)
    shown = {
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for kind in output.get("data", {})
    }
    assert {"text/html", "image/png"} <= shown


def test_every_commands_help_has_an_example_that_works(downloaded, cli):
    contexts = runpy.run_path(str(ROOT / "docs" / "hooks" / "command_help.py"))["commands"]()
    first = ("cogmaps simulate", "cogmaps fit")  # they make the files that other examples read
    for context in sorted(contexts, key=lambda each: (*first, each.command_path).index(each.command_path)):
        (example,) = re.findall(r"Example: (.*)", context.command.epilog)
        assert example.startswith(context.command_path)
        if context.command_path in ("cogmaps study serve", "cogmaps reproduce wu2020", "cogmaps regressors"):
            # One never ends, one is long and one needs onsets. Their own tests run them, so these only parse.
            context.command.make_context("", shlex.split(example.removeprefix(context.command_path)))
            continue
        outcome = cli(*shlex.split(example)[1:])
        is_unplayed = context.command_path == "cogmaps study export" and "yet" in outcome.err
        is_unplayed |= (
            context.command_path.startswith("cogmaps study") and "No one in this study" in outcome.err
        )
        assert outcome.status == 0 or is_unplayed, f"{example}\n{outcome.err}"
