"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pexpect
import pytest
from graphs import SAMPLE_FILE
from rich.cells import cell_len

from kbc.commands import cli

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
KBC = [sys.executable, "-m", "kbc"]
# The graph that the manual's `adopt` speaks of.
FILMS = "CREATE (:Person {id: 1, name: 'Ann'})-[:ACTED_IN]->(:Movie {title: 'Up'})"


def commands_on(page):
    lines = re.findall(r"^    (?:\$ )?(?:uv run )?kbc (.+)", page.read_text("utf-8"), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", [page for page in PAGES if commands_on(page)], ids=lambda page: page.name)
def test_the_commands_on_a_page_run_in_order_and_name_the_next(page, base, kbc, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE_FILE, "infobox.tsv")
    for words in commands_on(page):
        if words[0] == "review":
            terminal = pexpect.spawn(KBC[0], [*KBC[1:], *words], encoding="utf-8", timeout=60)
            terminal.expect_exact("[q]uit")
            terminal.waitnoecho()
            terminal.send("q")
            shown = terminal.read()
        else:
            if words[0] == "adopt":
                base.graph.write(FILMS)
            shown = kbc(*words, input="y\n")
        assert "Next: kbc" in shown.splitlines()[-1], words
        assert all(cell_len(line) <= 80 for line in shown.splitlines() if "─" in line)


def test_the_python_page_runs(base, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE_FILE, "infobox.tsv")
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL)
    names = {}
    exec(code[1], names)
    assert len(names["frame"]) > 0
    assert names["graph"].has_edge("目=鳞翅目", "纲=昆虫纲")


def test_the_recipes_run(demo, kbc):
    recipes = re.findall(r"^//.*?;", (ROOT / "docs" / "graph.md").read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert [bool(kbc("--demo", "query", recipe, "--json")) for recipe in recipes] == [True, False, True]


def test_both_readmes_show_the_same_commands():
    assert commands_on(ROOT / "README.md") == commands_on(ROOT / "README.zh.md")


def test_every_command_is_in_the_manual():
    manual = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert [name for name in cli.commands if f"`kbc {name}" not in manual] == []


def test_every_example_in_the_help_is_a_valid_command_line():
    for name, command in cli.commands.items():
        examples = re.findall(rf"(?:Example: |^ +)kbc {name}\b(.*)", command.help, re.MULTILINE)
        assert examples
        for example in examples:
            command.make_context(name, shlex.split(example))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / (target or page.name)
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
