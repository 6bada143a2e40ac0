import csv

import pandas as pd
import pytest
import toys

import petabval as pv
from petabval.runtime import column_types, read_saved_table, table_bytes

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "-1+cmd", "=a\tb", "=a\rb", "=a\nb"]
HARMLESS = ["-1.5", "+2e-3", "-0.5;-1", "-", "'tis", "a=b", "NA", ""]


def cells(path):
    with path.open(newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


def test_no_cell_is_a_formula_and_every_one_is_read_back(tmp_path):
    table = pd.DataFrame({"=name": [*FORMULAS, *HARMLESS, "'=1", "'-1"], "value": -1.5})
    (tmp_path / "t.tsv").write_bytes(table_bytes(table))
    names, values = zip(*cells(tmp_path / "t.tsv"), strict=True)
    assert names == ("'=name", *(f"'{text}" for text in FORMULAS), *HARMLESS, "''=1", "''-1")
    assert set(values) == {"value", "-1.5"}
    assert read_saved_table(tmp_path / "t.tsv", column_types(table)).equals(table)


@pytest.mark.parametrize("name", ["=1", "'=1"])
def test_a_column_that_was_saved_unescaped_is_read_as_it_stands(name, tmp_path):
    (tmp_path / "t.tsv").write_text(f"model\n{name}\n")
    assert read_saved_table(tmp_path / "t.tsv", {"model": "str"})["model"].tolist() == [name]


def test_results_are_escaped_and_problems_are_not(tmp_path):
    tables = toys.chain_tables()
    tables["observables"][0]["observableFormula"] = "-1 * -A"
    path = toys.chain(tmp_path / "p.yaml", **tables)
    result = pv.cross_validate({"=1+1": path}, jobs=1, out=tmp_path / "out")
    assert cells(tmp_path / "out/ranking.tsv")[1][0] == "'=1+1"
    assert cells(tmp_path / "out/models/=1+1/observables.tsv")[1][1] == "-1 * -A"
    assert pv.load(tmp_path / "out").ranking.equals(result.ranking)
