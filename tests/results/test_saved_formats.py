"""Results that a release wrote open whole in this one. The archives are never made again."""

import json
import shutil

import pandas as pd
import pytest

import petabval as pv

KINDS = ["split", "cv", "hidden", "hidden_den", "repair", "check"]
KINDS += ["study_cv", "study_hidden", "study_repair"]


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


@pytest.mark.parametrize("kind", KINDS)
def test_format_1_loads_whole_and_saves_again(format1, tmp_path, kind, no_compile):
    result = pv.load(format1 / kind)
    result.save(tmp_path / "again")
    for loaded in (result, pv.load(tmp_path / "again")):
        assert_holds_the_files(loaded, format1 / kind)
        for part in ("cv", "hidden", "repair") if kind == "check" else ():
            assert_holds_the_files(getattr(loaded, part), format1 / kind / part)
        assert loaded.verdict()
    drawn = {path.name for path in (format1 / kind).glob("figures/*")}
    assert drawn <= {path.name for path in (tmp_path / "again").glob("figures/*")}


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
    assert (result.run["format_version"], result.findings[0].reason) == (2, "cut_short")
    assert json.loads((folder / "run.json").read_text()) == record
