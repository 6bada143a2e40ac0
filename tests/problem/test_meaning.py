"""Input that changes the meaning is read or refused, and never ignored."""

import zipfile

import libsbml
import numpy as np
import pandas as pd
import petab.v1
import pytest
import toys
import yaml
from builder import parameter, sbml

import petabval as pv
from petabval.problem import load_problem, read_problem
from petabval.problem.grammar import to_formula

pytestmark = [pytest.mark.usefixtures("no_compile"), pytest.mark.timeout(60)]
RULED = sbml(
    "ruled",
    species={"A": "dose", "B": 0},
    parameters={"dose": 1, "k1": 0.8, "k2": 0.3, "k3": 0},
    rules={"total": "A + B"},
    reactions={"convert": ("A -> B", "k1 * A"), "lose": ("B ->", "(k2 + k3) * B")},
)


def format2(path, model=toys.CHAIN, **changes):
    tables = {
        "condition": [change("dose", 2)],
        "experiment": [{"experimentId": "e", "time": 0, "conditionId": "c"}],
        "observable": [{"observableId": "y", "observableFormula": "A", "noiseFormula": 1}],
        "measurement": [{"observableId": "y", "experimentId": "e", "time": 1, "measurement": 1}],
        "parameter": [
            {"parameterId": "k1", "lowerBound": 0.1, "upperBound": 9, "estimate": "true"},
            {"parameterId": "k3", "nominalValue": 0, "estimate": "false"},
        ],
    } | changes
    path.with_suffix(".xml").write_text(model)
    for kind, rows in tables.items():
        table = pd.DataFrame(rows, dtype=object)
        table.to_csv(path.with_name(f"{kind}.tsv"), sep="\t", index=False)
    models = {"m": {"language": "sbml", "location": path.with_suffix(".xml").name}}
    listed = {f"{kind}_files": [f"{kind}.tsv"] for kind in tables}
    path.write_text(yaml.safe_dump({"format_version": "2.0.0", "model_files": models, **listed}))
    return path


def change(target, value, condition="c"):
    return {"conditionId": condition, "targetId": target, "targetValue": value}


def with_column(path, table, name, value):
    file = next(path.parent.glob(f"*{table}*.tsv"))
    frame = pd.read_csv(file, sep="\t", dtype=str, keep_default_na=False)
    frame.assign(**{name: value}).to_csv(file, sep="\t", index=False)
    return path


def refused(path, message):
    with pytest.raises(pv.InputError, match=message):
        load_problem(path)


@pytest.mark.parametrize(
    "notes",
    [
        ['"'],
        ['"\t"'],
        ['" ', "''"],
        ['"first', "", 'last"'],
        ['"good" run', '5" dish', '"'],
        ['"two\nlines"', '"a ""b"""', '"a\tb"'],
    ],
)
@pytest.mark.parametrize("first", [False, True])
def test_quotes_in_comments_swallow_no_row(tmp_path, notes, first):
    path = toys.chain(tmp_path / "p.yaml")
    clean, file = load_problem(path), tmp_path / "p_measurements.tsv"
    header = "note\tmore" if notes == ['"\t"'] else "note"
    lines = file.read_text().splitlines()
    pairs = zip(lines, [header, *notes * len(lines)], strict=False)
    file.write_text("".join("\t".join(pair[::-1] if first else pair) + "\n" for pair in pairs))
    problem = load_problem(path)
    pd.testing.assert_frame_equal(problem.design.rows, clean.design.rows)
    assert load_problem(problem.write(tmp_path / "again")).digest == problem.digest


@pytest.mark.parametrize(
    ("write", "table", "wrong", "right"),
    [
        (toys.chain, "observable", "noiseDistributions", "noiseDistribution"),
        (toys.chain, "observable", "noise_dist", "noiseDistribution"),
        (toys.chain, "observable", "transformation", "observableTransformation"),
        (toys.chain, "observable", "observableTransform", "observableTransformation"),
        (toys.chain, "measurement", "preequilibriationConditionId", "preequilibrationConditionId"),
        (toys.chain, "measurement", "preeqConditionId", "preequilibrationConditionId"),
        (toys.chain, "measurement", "preequilibrationId", "preequilibrationConditionId"),
        (toys.chain, "measurement", "noiseParameter", "noiseParameters"),
        (toys.chain, "measurement", "measurementTpye", "measurementType"),
        (toys.chain, "measurement", "censorBounds", "censoringBounds"),
        (toys.chain, "parameter", "objectivePrior", "objectivePriorType"),
        (toys.chain, "parameter", "initialisationPriorType", "initializationPriorType"),
        (toys.chain, "parameter", "priorDistribution", "objectivePriorType"),
        (format2, "observable", "noiseDistirbution", "noiseDistribution"),
        (format2, "observable", "observableTransformation", "noiseDistribution"),
        (format2, "parameter", "priorDistributions", "priorDistribution"),
        (format2, "parameter", "objectivePriorType", "priorDistribution"),
    ],
)
def test_a_near_miss_of_a_column_is_refused(tmp_path, write, table, wrong, right):
    refused(with_column(write(tmp_path / "p.yaml"), table, wrong, "log"), f"{wrong}.*{right}")


def test_a_near_miss_is_refused_in_a_required_column_and_in_a_petab_object(tmp_path):
    path = toys.chain(tmp_path / "p.yaml")
    source = petab.v1.Problem.from_yaml(path)
    source.observable_df["noiseDistributions"] = "laplace"
    refused(source, "must be spelled 'noiseDistribution'")
    file = tmp_path / "p_measurements.tsv"
    file.write_text(file.read_text().replace("observableId", "observablId"))
    refused(path, "line 1: the column 'observablId' must be spelled 'observableId'")


@pytest.mark.parametrize("write", [toys.chain, format2])
def test_columns_and_keys_of_the_users_own_stay(tmp_path, write):
    path = write(tmp_path / "p.yaml")
    clean = load_problem(path).design
    own = {
        "measurement": "measurementTime measurementDate measurementUnit measurementId measurements"
        " observable observableName condition times noise simulation replicateId experimentName",
        "observable": "observableDescription observableUnit noiseSource description",
        "parameter": "parameterName parameterType nominalValueOld priorSource estimated unit",
    }
    for table, names in own.items():
        for name in names.split():
            with_column(path, table, name, "x")
    with_column(path, "observable", "noiseDistributions", "")
    keys = "id: x\ndescription: x\nmodel_name: x\nsimulation_files: [x]\ndata_files: [x]\n"
    path.write_text(path.read_text() + keys + "extensions: {x: {required: false}}\n")
    pd.testing.assert_frame_equal(load_problem(path).design.rows, clean.rows)


@pytest.mark.parametrize(
    ("write", "old", "new", "message"),
    [
        (toys.chain, "", "extensions: {sciml: {required: true}}\n", "extension sciml"),
        (format2, "", "extensions: {sciml: {version: '1'}}\n", "extension sciml"),
        (toys.chain, "", "extension: {sciml: {required: true}}\n", "mean 'extensions'"),
        (format2, "", "mapping_file: [m.tsv]\n", "mean 'mapping_files'"),
        (format2, "experiment_files", "experiments_files", "mean 'experiment_files'"),
        (toys.chain, "  sbml", "  measurement_file: [m.tsv]\n  sbml", "mean 'measurement_files'"),
        (toys.chain, "", "measurement_files: [m.tsv]\n", "does not have it in this place"),
        (format2, "", "measurement_files: [m.tsv]\n", "measurement_files appears twice"),
        (toys.chain, "", "\ndate: 2024-13-45\n", "not valid YAML: month.*line 2"),
        (format2, "- measurement.tsv", "- measurement.tsv\n- ./measurement.tsv", "tsv twice"),
    ],
)
def test_a_yaml_entry_is_never_ignored(tmp_path, write, old, new, message):
    path = write(tmp_path / "p.yaml")
    path.write_text(path.read_text().replace(old, new, 1))
    refused(path, message)


@pytest.mark.parametrize("write", [toys.chain, format2])
def test_na_in_an_optional_column_is_an_empty_cell(tmp_path, write):
    def digest(cell):
        path = write(tmp_path / "p.yaml")
        for table, names in load_problem(path).format.OPTIONAL.items():
            for name in set(names) - {"nominalValue", "experimentId", "modelEntityId"}:
                if not name.endswith("Bound"):
                    with_column(path, table, name, cell)
        file = next(tmp_path.glob("*parameter*.tsv"))
        table = pd.read_csv(file, sep="\t", dtype=str, keep_default_na=False)
        table.replace("", cell).to_csv(file, sep="\t", index=False)
        return load_problem(path).digest

    assert digest("NA") == digest("")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"dose": "inf"}, "line 3, column dose: the value 'inf' of dose has no finite"),
        ({"dose": "dose"}, "line 3, column dose: at the start of d1, dose is defined by itself"),
        ({"dose": "A"}, "line 3, column dose.*(dose|A) is defined by (A|dose), which is"),
        ({"dose": "total"}, "line 3, column dose.*total"),
        ({"dose": "B", "B": "dose"}, "line 3, column (dose|B).*which is defined by"),
        ({"total": 1}, "line 3, column total: total cannot be set"),
        ({"convert": 1}, "line 3, column convert: convert cannot be set"),
        ({"dose": "obs_A"}, "line 3, column dose: dose cannot be set from the observable obs_A"),
    ],
)
def test_a_condition_that_has_no_value_is_refused(tmp_path, cells, message):
    conditions = toys.chain_tables()["conditions"]
    conditions[1] |= cells
    refused(toys.chain(tmp_path / "p.yaml", RULED, conditions=conditions), message)


def observed(**formulas):
    return [
        {"observableId": name, "observableFormula": formula, "noiseFormula": 1}
        for name, formula in formulas.items()
    ]


def mapped(**names):
    return [{"petabEntityId": alias, "modelEntityId": name} for alias, name in names.items()]


TWO_CONDITIONS = [{"experimentId": "e", "time": 0, "conditionId": name} for name in "cd"]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"condition": [change("dose", 3), change("dose", 5)]}, "line 3: .*c sets dose twice"),
        (
            {"condition": [change("dose", 3), change("x", 5)], "mapping": mapped(x="dose")},
            "line 3: .*c sets dose twice",
        ),
        (
            {"condition": [change("A", 3), change("A", 5, "d")], "experiment": TWO_CONDITIONS},
            "line 3: e sets A twice at time 0, by the conditions c and d",
        ),
        ({"condition": [change("total", 3)]}, "line 2: total cannot be set"),
        ({"condition": [change("x", 3)], "mapping": mapped(x="total")}, "x cannot be set"),
        ({"condition": [change("A", "A + 1")]}, "line 2: .*A is defined by itself"),
        ({"condition": [change("dose", "2 * x")], "mapping": mapped(x="A")}, "which is defined"),
        ({"condition": [change("dose", "inf")]}, "line 2, column targetValue: 'inf' has no finite"),
        ({"condition": [change("dose", "1 / k3")]}, "line 2: .*'1 / k3' of dose has no finite"),
        ({"observable": observed(y="A / 0")}, "line 2, column observableFormula: 'A / 0' has no"),
        ({"observable": observed(y="2 * y")}, "line 2: y is defined by itself"),
        ({"observable": observed(y="z", z="y")}, "is defined by ., which is defined by"),
        ({"observable": observed(y="A", B="total")}, "line 3: B is an id of the model"),
        ({"mapping": mapped(x="z", z="x")}, "line 2: x stands for z, which is not an id"),
        ({"mapping": mapped(A="total")}, "line 2: A is already an id of the model"),
        ({"mapping": mapped(x="A") + mapped(x="B")}, "line 3: the petabEntityId 'x' appears twice"),
    ],
)
def test_an_id_has_one_definition_that_ends(tmp_path, tables, message):
    refused(format2(tmp_path / "p.yaml", RULED, **tables), message)


def test_a_later_period_may_use_the_values_before_it(tmp_path):
    periods = [TWO_CONDITIONS[0], TWO_CONDITIONS[1] | {"time": 0.5}]
    changes = [change("A", 3), change("A", "A + B", "d"), change("B", "A", "d")]
    problem = load_problem(format2(tmp_path / "p.yaml", condition=changes, experiment=periods))
    assert dict(problem.design.experiments["e"].protocol[1].changes)["B"] == to_formula("A")


def test_time_is_refused_only_where_it_could_be_two_things(tmp_path):
    model = toys.CHAIN.replace('"B"', '"time"').replace("> B <", "> time <")
    assert "time" in load_problem(format2(tmp_path / "p.yaml", model)).system.states
    path = format2(tmp_path / "p.yaml", model, observable=observed(y="time"))
    refused(path, "line 2, column observableFormula: 'time' is ambiguous")


FORMULA = "sqrt(A) * (time > 0 && !(B == 1)) + piecewise(A^(1/3), B, min(A, 1))"


def test_truth_values_pass_the_linter_of_format_1(tmp_path):
    rows = [
        row | {"noiseFormula": f"1 + {FORMULA}"} for row in observed(obs_A=FORMULA, obs_B="A>1")
    ]
    problem = load_problem(toys.chain(tmp_path / "p.yaml", observables=rows))
    assert problem.design.observables["obs_A"].formula == to_formula(FORMULA)
    rows[1]["observableFormula"] = "A * (unknown > 1)"
    refused(toys.chain(tmp_path / "p.yaml", observables=rows), "unknown")


def test_formulas_and_censoring_of_format_2_survive_a_petab_object(tmp_path):
    value = "k1^2 * (k1 > 1 || k3)"
    path = format2(
        tmp_path / "p.yaml", observable=observed(y=FORMULA), condition=[change("dose", value)]
    )
    with_column(path, "measurement", "measurementType", "left-censored")
    with_column(path, "measurement", "censoringBounds", 0.5)
    design = load_problem(load_problem(path).to_petab()).design
    assert design.noise.censored.all()
    pairs = [(design.observables["y"].formula, FORMULA)]
    pairs.append((design.experiments["e"].protocol[0].changes[0][1], value))
    for formula, text in pairs:
        at = dict.fromkeys(formula.free_symbols, 7)
        assert float(formula.subs(at)) == pytest.approx(float(to_formula(text).subs(at)))


def composed(model, source):
    """The model, with the main model of another file as its submodel `part`."""
    document = libsbml.readSBMLFromString(model)
    document.enablePackage(libsbml.CompExtension.getXmlnsL3V1V1(), "comp", True)
    document.setPackageRequired("comp", True)
    external = document.getPlugin("comp").createExternalModelDefinition()
    external.setId("other")
    external.setSource(source)
    submodel = document.getModel().getPlugin("comp").createSubmodel()
    submodel.setId("part")
    submodel.setModelRef("other")
    return libsbml.writeSBMLToString(document)


def test_submodels_are_found_beside_their_file_and_written_as_one_model(tmp_path, monkeypatch):
    path = toys.chain(tmp_path / "p/p.yaml", composed(toys.CHAIN, "my%20parts/middle.xml"))
    (parts := tmp_path / "p/my parts").mkdir()
    (parts / "middle.xml").write_text(composed(RULED, "inner.xml"))
    (parts / "inner.xml").write_text(toys.CHAIN)
    (tmp_path / "inner.xml").write_text(RULED)
    monkeypatch.chdir(tmp_path)
    problem = load_problem(path)
    assert len(problem.system.states) == 6
    assert "part__part__lose_A" in problem.system.rules
    assert "comp:" not in problem.sbml
    assert load_problem(problem.write(tmp_path / "again")).digest == problem.digest
    assert load_problem(petab.v1.Problem.from_yaml(path)).system.states == problem.system.states
    (parts / "inner.xml").write_text(toys.CHAIN.replace("0.8", "0.9"))
    assert load_problem(path).digest != problem.digest


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("absent.xml", "absent.xml: there is no such file"),
        ("p.xml", "the model chain in p.xml contains itself"),
        ("p.yaml", r"p\.xml: p\.yaml: line"),
        ("https://models.invalid/part.xml", "nothing is downloaded"),
    ],
)
def test_a_submodel_that_cannot_be_had_is_named(tmp_path, source, message):
    refused(toys.chain(tmp_path / "p.yaml", composed(toys.CHAIN, source)), message)


def test_an_archive_takes_submodels_from_itself_alone(tmp_path):
    (tmp_path / "part.xml").write_text(toys.CHAIN)
    files = load_problem(toys.chain(tmp_path / "p.yaml")).files | {"part.xml": toys.CHAIN}
    files["manifest.xml"] = '<m><content location="problem.yaml"/></m>'

    def packed(source):
        with zipfile.ZipFile(tmp_path / "p.omex", "w") as archive:
            for name, text in (files | {"model.xml": composed(toys.CHAIN, source)}).items():
                archive.writestr(name, text)
        return tmp_path / "p.omex"

    assert "part__A" in load_problem(packed("part.xml")).system.states
    for source in (str(tmp_path / "part.xml"), (tmp_path / "part.xml").as_uri(), "../part.xml"):
        refused(packed(source), "outside its archive")


def test_the_problem_of_a_saved_result_is_read_as_it_was_analysed(tmp_path):
    tables = toys.chain_tables()
    tables["observables"][0]["noiseDistributions"] = "laplace"
    tables["measurements"][0] |= {"measurementType": "ordinal", "note": "\nobs_A\td0\t1\t2\t"}
    tables["measurements"][1]["measurementType"] = "left-censored"
    tables["conditions"][0] |= {"dose": "inf", "total": 1}
    tables["parameters"].append(parameter("total", 1))
    design = read_problem(toys.chain(tmp_path / "p.yaml", RULED, **tables)).design
    assert np.array_equal(design.data, [row["measurement"] for row in tables["measurements"]])
