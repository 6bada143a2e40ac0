"""The manual's examples run as they are written."""

import re
import shlex
from pathlib import Path

import matplotlib
import pytest

import petabval as pv
from petabval.cli import main
from petabval.cli.arguments import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.fixture
def scratch(tmp_path, monkeypatch, short_chains):
    monkeypatch.chdir(tmp_path)


def test_the_tutorial(scratch, capsys):
    for line in "".join(blocks("docs/tutorial.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0
    (quoted,) = blocks("docs/tutorial.md", "text")
    assert " ".join(quoted.removesuffix("...\n").split()) in " ".join(
        capsys.readouterr().out.split()
    )
    assert Path("again/figures/predictions.pdf").exists()


def test_the_python_page(scratch):
    matplotlib.use("agg")
    names = {}
    exec("\n".join(blocks("docs/python.md", "python")), names)
    assert len(names["fit"].profile_result.list[0][0].x_path.T) > 3


def test_commands_parse_and_links_lead_somewhere():
    for page in PAGES:
        for line in re.findall(r"^petabval .*", "".join(blocks(page, "sh")), re.M):
            build_parser().parse_args(shlex.split(line, comments=True)[1:])
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_every_public_name_resolves():
    assert all(callable(getattr(pv, name)) for name in pv.__all__)
