"""Runs the examples in the README, the manual and the docstrings."""

import doctest
import importlib
import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import gingham
from gingham._cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def data_files(request):
    """By name. Deeper folders reuse some names, for matrices that lie the other way."""
    return {path.name: path for path in request.getfixturevalue("data").glob("*/*.*")}


def find_examples():
    for page in PAGES:
        text = "\n".join(blocks(page, "pycon"))
        yield doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    for module in pkgutil.walk_packages(gingham.__path__, "gingham."):
        yield from doctest.DocTestFinder().find(importlib.import_module(module.name))


COMMANDS = [
    run.split("\n", 1)
    for page in PAGES
    for block in blocks(page, "console")
    for run in re.split(r"^\$ gingham ", block, flags=re.M)[1:]
]


@pytest.mark.parametrize("test", [t for t in find_examples() if t.examples], ids=lambda t: t.name)
def test_python_examples(test, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if Path(test.filename).parent.name == "tutorials":
        names = set(re.findall(r'"([\w.]+)"', test.docstring))
        for path in data_files(request).values():
            if path.name in names:
                shutil.copy(path, tmp_path)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test).failed == 0


@pytest.mark.parametrize(("command", "expected"), COMMANDS, ids=[run[0] for run in COMMANDS])
def test_commands(command, expected, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = [
        str(data_files(request)[word]) if word.endswith(".gz") else word
        for word in shlex.split(command)
    ]
    shown = CliRunner().invoke(main, words, catch_exceptions=False).output
    assert doctest.OutputChecker().check_output(expected, shown, FLAGS), shown


def test_the_references_list_every_name_and_flag():
    api, cli = ((ROOT / "docs" / name).read_text("utf-8") for name in ("api.md", "cli.md"))
    modules = gingham, gingham.plot, gingham.metrics, gingham.datasets, gingham.reference
    names = {name for module in modules for name in module.__all__}
    assert names - set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", api)))) == set()
    flags = {option.opts[-1] for command in main.commands.values() for option in command.params}
    assert {flag for flag in flags if flag[0] == "-"} - set(re.findall(r"--[\w-]+", cli)) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
