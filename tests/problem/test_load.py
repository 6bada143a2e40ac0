"""Files as people save them give the clean file's problem, or a message that names the place."""

import zipfile

import libcombine
import numpy as np
import pandas as pd
import petab.v1 as petab
import pytest
import toys
import yaml

import petabval as pv
from petabval.problem import archive, cells, load_problem, load_rivals

pytestmark = pytest.mark.usefixtures("no_compile")
TABLES = ("measurements", "conditions", "observables", "parameters")


def by_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


HARMLESS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "Windows line ends": lambda text: text.replace("\n", "\r\n").encode(),
    "old Mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "empty rows": lambda text: ("\n" + text.replace("\n", "\n\t\t\n", 2) + "\t\t\t\n\n").encode(),
    "empty columns": by_line(lambda line: f"\t{line}\t\t"),
    "spaces around cells": by_line(lambda line: " " + line.replace("\t", "\u00a0\t ") + " "),
    "quoted cells": by_line(lambda line: '"' + line.replace("\t", '"\t"') + '"'),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}
REFUSED = {
    "semicolons": (lambda text: text.replace("\t", ";").encode(), "line 1: the header lacks"),
    "commas": (lambda text: text.replace("\t", ",").encode(), "tabs between"),
    "UTF-16": (lambda text: text.encode("utf-16"), "Save it as UTF-8"),
    "Latin-1": (lambda text: (text + "café\n").encode("latin-1"), "not UTF-8"),
    "title": (lambda text: ("My data\n" + text).encode(), "line 1: the header lacks"),
    "decimal commas": (
        lambda text: text.replace(".", ",").encode(),
        r"line 2, column \w+: '\d+,\d+.*Use a point",
    ),
    "stray cell": (lambda text: (text.rstrip("\n") + "\tnote\n").encode(), "no header"),
    "empty": (lambda text: b"", "is empty"),
}


def rewrite(path, table, change):
    file = path.with_name(f"{path.stem}_{table}.tsv")
    file.write_bytes(change(file.read_text()))
    return file


@pytest.mark.parametrize("variant", HARMLESS)
def test_harmless_variants_give_the_same_problem(tmp_path, variant):
    path = toys.chain(tmp_path / "a folder é" / "my model.yaml")
    clean = load_problem(path).digest
    for table in TABLES:
        rewrite(path, table, HARMLESS[variant])
    for file in (path, path.with_suffix(".xml")):
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_problem(path).digest == clean


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("variant", REFUSED)
def test_other_variants_are_refused_by_file_and_place(tmp_path, variant, table):
    change, message = REFUSED[variant]
    file = rewrite(path := toys.chain(tmp_path / "p.yaml"), table, change)
    with pytest.raises(pv.InputError, match=message) as error:
        load_problem(path)
    assert str(file) in str(error.value)


@pytest.mark.parametrize(
    ("table", "column", "value", "message"),
    [
        (
            "measurements",
            "measurement",
            "n.d.",
            "line 3, column measurement: 'n.d.' is not a number",
        ),
        ("measurements", "measurement", "1_000", "is not a number"),
        ("measurements", "measurement", "inf", "line 3: the measurement is infinite"),
        ("measurements", "time", "-1", "line 3: the time is before"),
        ("measurements", "time", "", "line 3, column time"),
        ("measurements", "observableId", "typo", "not in the observable table"),
        ("measurements", "simulationConditionId", "typo", "not in the condition table"),
        ("measurements", "noiseParameters", "1", "do not fill"),
        ("conditions", "conditionId", "d0", "appears twice"),
        ("conditions", "dose", "5 mM", "neither a number nor an id"),
        ("conditions", "dose", "undeclared", "undeclared"),
        ("observables", "noiseFormula", "0", "must be positive"),
        ("observables", "observableFormula", "__import__('os').getcwd()", "not a PEtab formula"),
        ("observables", "observableFormula", "C", "C"),
        ("observables", "Noise distribution", "laplace", "must be spelled 'noiseDistribution'"),
        ("observables", "observableTransformation", "ln", "not one of lin, log, log10"),
        ("parameters", "lowerBound", "1000", "lowerBound <= upperBound"),
        ("parameters", "estimate", "yes", "not 0, 1, true or false"),
        ("parameters", "objectivePriorType", "normal", "takes 2 numbers"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, table, column, value, message):
    rows = toys.chain_tables()[table]
    rows[1][column] = value
    with pytest.raises(pv.InputError, match=message):
        load_problem(toys.chain(tmp_path / "p.yaml", **{table: rows}))


def test_the_id_NA_and_accents_stay_text(tmp_path):
    tables = toys.chain_tables()
    tables["conditions"][0] |= {"conditionId": "NA", "conditionName": "Épo 5 µM"}
    for row in tables["measurements"][:12]:
        row["simulationConditionId"] = "NA"
    pv.split(toys.chain(tmp_path / "p.yaml", **tables), out=tmp_path / "out")
    assert pv.load(tmp_path / "out").models["p"].design.experiments["NA"].name == "Épo 5 µM"


def test_missing_measurements_are_left_out(tmp_path):
    rows = toys.chain_tables()["measurements"]
    gaps = [rows[0] | {"measurement": value} for value in ("NaN", "", "NA")]
    problem = load_problem(toys.chain(tmp_path / "gaps.yaml", measurements=gaps + rows))
    assert problem.digest == load_problem(toys.chain(tmp_path / "clean.yaml")).digest
    assert "3 measurements have no value" in problem.warnings[0]


def test_several_measurement_files_are_one_table(tmp_path):
    path = toys.chain(tmp_path / "p.yaml")
    clean = load_problem(path).digest
    table = pd.read_csv(tmp_path / "p_measurements.tsv", sep="\t", dtype=str)
    table[:40].to_csv(tmp_path / "a.tsv", sep="\t", index=False)
    table[40:].iloc[:, ::-1].to_csv(tmp_path / "b.tsv", sep="\t", index=False)
    config = yaml.safe_load(path.read_text())
    config["problems"][0]["measurement_files"] = ["a.tsv", "b.tsv"]
    path.write_text(yaml.safe_dump(config))
    assert load_problem(path).digest == clean


def test_a_petab_object_is_read_and_not_modified(tmp_path):
    path = toys.chain(tmp_path / "p.yaml")
    source = petab.Problem.from_yaml(path)
    before = source.measurement_df.copy()
    train = pv.StratifiedSplit().split(source)[0].train
    train.measurement_df["measurement"] = 0
    pd.testing.assert_frame_equal(source.measurement_df, before)
    assert load_problem(source).design.data == pytest.approx(load_problem(path).design.data)


def test_models_are_named_by_stem_and_by_folder_where_stems_clash(tmp_path):
    paths = [
        toys.chain(tmp_path / name) for name in ("a/problem.yaml", "b/problem.yaml", "b/other.yaml")
    ]
    assert [p.name for p in load_rivals(paths)] == ["a_problem", "b_problem", "other"]
    with pytest.raises(pv.InputError, match="cannot name a folder"):
        load_rivals({"../x": paths[0]})


def test_too_many_rows_are_refused_before_parsing(tmp_path):
    rewrite(
        path := toys.chain(tmp_path / "p.yaml"),
        "measurements",
        lambda text: (text + "x\n" * cells.MAX_ROWS).encode(),
    )
    with pytest.raises(pv.InputError, match="more than 1,000,000 rows"):
        load_problem(path)


def test_archives_round_trip_and_agree_with_libcombine(tmp_path):
    path = toys.chain(tmp_path / "p.yaml")
    ours = pv.write_archive(path, tmp_path / "ours.omex")
    assert load_problem(ours).digest == load_problem(path).digest
    reader = libcombine.CombineArchive()
    assert reader.initializeFromArchive(str(ours))
    assert reader.getMasterFile().getLocation().endswith("problem.yaml")
    reader.cleanUp()
    petab.create_combine_archive(path, tmp_path / "theirs.omex")
    assert np.array_equal(
        load_problem(tmp_path / "theirs.omex").design.data, load_problem(path).design.data
    )


def test_an_archive_cannot_expand_without_limit_or_reach_outside(tmp_path, monkeypatch):
    path = toys.chain(tmp_path / "p.yaml")
    files = load_problem(path).files | {"manifest.xml": '<m><content location="problem.yaml"/></m>'}
    files["problem.yaml"] = files["problem.yaml"].replace(
        "parameters.tsv", str(tmp_path / "p_parameters.tsv")
    )
    with zipfile.ZipFile(tmp_path / "p.omex", "w") as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    with pytest.raises(pv.InputError, match="outside its archive"):
        load_problem(tmp_path / "p.omex")
    monkeypatch.setattr(archive, "MAX_EXPANDED_BYTES", 1000)
    with pytest.raises(pv.InputError, match="expands to"):
        load_problem(tmp_path / "p.omex")


def test_unsupported_sbml_says_what(tmp_path):
    rule = (
        "<listOfRules><algebraicRule><math"
        ' xmlns="http://www.w3.org/1998/Math/MathML"><ci>A</ci></math></algebraicRule></listOfRules>'
    )
    with pytest.raises(pv.InputError, match=r"p\.xml: algebraic rules are not supported"):
        load_problem(
            toys.chain(
                tmp_path / "p.yaml",
                toys.CHAIN.replace("<listOfReactions>", rule + "<listOfReactions>"),
            )
        )
    with pytest.raises(pv.InputError, match=r"p\.xml: line \d+"):
        load_problem(toys.chain(tmp_path / "p.yaml", toys.CHAIN[:400]))
