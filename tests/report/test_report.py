import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import toys
from matplotlib.figure import Figure

import petabval as pv
from petabval.report.page import Plot
from petabval.report.plots.charts import bar_chart

HOSTILE = "<script>document.title='ran'</script> $\\frac{$ é & [bold] \x01\x1b\uffff"
PROBE = """<iframe src="report.html" style="width:1100px;height:800px" onload="
const page = this.contentDocument, images = [...page.images];
document.body.textContent = JSON.stringify([
  page.title, images.length, images.filter(i => i.naturalWidth > 0).length,
  page.documentElement.scrollWidth <= 1100, page.querySelector('section').id]);"></iframe>"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, tables = tmp_path_factory.mktemp("report"), toys.chain_tables()
    tables["conditions"][0]["conditionName"] = tables["observables"][0]["observableName"] = HOSTILE
    pv.cross_validate(
        {"<b>a&b": toys.chain(folder / "p.yaml", **tables)}, jobs=1, out=folder / "out"
    )
    return folder / "out"


def test_names_stay_text_and_nothing_is_fetched(saved):
    html = (saved / "report.html").read_text()
    assert "<script" not in html
    assert "&lt;b&gt;a&amp;b" in html
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)', html))
    assert "<script" not in (saved / "figures/predictions.svg").read_text()
    assert "<b>" not in pv.load(saved)._repr_html_()
    assert "Hasdemir et al. 2015" in html[html.index('id="methods"') :]


def test_control_characters_leave_every_figure_well_formed(saved):
    labelled = Plot("", "", lambda: bar_chart(["a\x01"], {"b\x02": [1], "c": [2]}, "unit\x03"))
    drawings = [path.read_bytes() for path in saved.glob("figures/*.svg")]
    for drawing in [*drawings, labelled.render("svg")]:
        assert ElementTree.fromstring(drawing).tag.endswith("svg")


def test_chromium_draws_every_figure_under_the_verdict(saved):
    browser = shutil.which("chromium") or pytest.skip("chromium is not installed")
    (saved / "probe.html").write_text(PROBE)
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += [
        "--allow-file-access-from-files",
        f"--user-data-dir={saved.parent / 'profile'}",
        "--virtual-time-budget=5000",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    dom = subprocess.run(
        [browser, *flags, "--dump-dom", (saved / "probe.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    count = len(list(saved.glob("figures/*.svg")))
    assert f'["Cross-validation of &lt;b&gt;a&amp;b",{count},{count},true,"verdict"]' in dom


def test_plot_returns_the_reports_figures(saved):
    figures = pv.load(saved).plot()
    assert all(isinstance(figure, Figure) for figure in figures)
    assert sorted(figure.get_label() for figure in figures) == sorted(
        path.stem for path in saved.glob("figures/*.svg")
    )


def test_a_result_of_a_later_format_is_refused(saved, tmp_path):
    (tmp_path / "run.json").write_text(
        (saved / "run.json").read_text().replace('"format_version": 3', '"format_version": 99')
    )
    with pytest.raises(pv.InputError, match="Upgrade petabval"):
        pv.load(tmp_path)


def test_a_result_saved_in_format_1_loads_whole():
    result = pv.load(Path(__file__).parent / "format1")
    assert result.ranking["model"].tolist() == ["chain"]
    assert result.scores["test_loglik"].sum() == pytest.approx(result.predictions["loglik"].sum())
    assert result.full_fit("chain") == pytest.approx({"k1": 0.8, "k2": 0.3}, rel=0.15)
    assert [len(fold.test.measurement_df) for fold in result.folds()] == [12, 12]
    assert len(result.plot()) == 3
