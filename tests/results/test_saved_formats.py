"""Results that a release wrote open whole in this one. The archives are never made again."""

import json
import shutil

import pandas as pd
import pytest

import petabval as pv

KINDS = ["split", "cv", "hidden", "hidden_den", "repair", "check"]
KINDS += ["study_cv", "study_hidden", "study_repair"]
SAVED = [(1, kind) for kind in KINDS]
SAVED += [(2, kind) for kind in ["fit", "cv", "check", "study_cv", "study_hidden", "study_repair"]]


def assert_holds_the_files(result, folder):
    record = json.loads((folder / "run.json").read_text())
    for name in record["tables"]:
        saved = pd.read_csv(folder / f"{name}.tsv", sep="\t", float_precision="round_trip")
        loaded = getattr(result, name)[saved.columns]
        for column in saved:
            filled = saved[column].notna()
            assert loaded[column][filled].tolist() == saved[column][filled].tolist()
    for place, name in record["problems"].items():
        problem = result.problems[place.removeprefix("models/")]
        assert problem.name == name
        assert problem.sbml == (folder / place / "model.xml").read_text()


@pytest.mark.parametrize(("version", "kind"), SAVED)
def test_it_loads_whole_and_saves_again(request, tmp_path, version, kind, no_compile):
    folder = request.getfixturevalue(f"format{version}") / kind
    result = pv.load(folder)
    result.save(tmp_path / "again")
    for loaded in (result, pv.load(tmp_path / "again")):
        assert_holds_the_files(loaded, folder)
        for part in ("cv", "hidden", "repair") if kind == "check" else ():
            assert_holds_the_files(getattr(loaded, part), folder / part)
        assert loaded.verdict()
    drawn = {path.name for path in folder.glob("figures/*")}
    assert drawn <= {path.name for path in (tmp_path / "again").glob("figures/*")}


def test_a_plug_in_score_is_not_described_as_a_predictive_one(format2):
    result = pv.load(format2 / "cv")
    assert result.scores["predictive"].isna().all()
    assert "one-sided" in result.page().methods
    assert "Laplace" not in result.page().methods


def test_format_1_keeps_its_findings(format1):
    check = pv.load(format1 / "check")
    assert check.repair.repairs["description"].tolist() == ["A ->"]
    assert check.hidden.posterior["input"].shape[2:] == (2, 2, 3)
    cv = pv.load(format1 / "cv")
    assert cv.recommended == "full"
    assert cv.full_fit("full") == pytest.approx({"k1": 0.8, "k2": 0.3, "k3": 0.4}, rel=0.1)


def test_format_1_gains_findings_that_claim_no_more_than_it_showed(format1, tmp_path):
    assert pv.load(format1 / "repair").findings[0].is_found
    folder = shutil.copytree(format1 / "repair", tmp_path / "cut")
    record = json.loads((folder / "run.json").read_text())
    record["repair"]["steps"][0]["cut_short"] = True
    (folder / "run.json").write_text(json.dumps(record))
    result = pv.load(folder)
    assert (result.run["format_version"], result.findings[0].reason) == (3, "cut_short")
    assert json.loads((folder / "run.json").read_text()) == record
