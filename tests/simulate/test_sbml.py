"""What cannot be simulated is refused at once, by the model's own ids."""

import libsbml
import numpy as np
import pytest
import sympy as sp
from builder import sbml

import petabval as pv
from petabval.model import expand, numeric, read_system, symbol, to_mathml
from petabval.model.mathml import from_mathml

MODEL = sbml("m", species={"A": 1}, parameters={"k": 1}, reactions={"decay": ("A ->", "k")})
FORMULAS = {
    "rem(-7, x) + quotient(-7, x)": lambda x: np.fmod(-7, x) + np.trunc(-7 / x),
    "ceil(x) * floor(x) * x + factorial(3)": lambda x: np.ceil(x) * np.floor(x) * x + 6,
    "xor(x > 1, x, true) + (0 < x < 1) + implies(x > 1, false)": lambda x: 1.0 + (x < 1),
    "abs(x^1.5 - 1) + min(x, 1, 2) * max(x, 1)": lambda x: abs(x**1.5 - 1) + x,
    "sec(x) + coth(x) + arccsch(x)": lambda x: 1 / np.cos(x) + 1 / np.tanh(x) + np.arcsinh(1 / x),
    "root(3, x) + log(2, x) + log10(x)": lambda x: np.cbrt(x) + np.log2(x) + np.log10(x),
    "exp(1000.5 - 1000 * (1 + x / 1000))": lambda x: np.exp(0.5 - x),
}


@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_has_its_value_and_derivative_and_can_be_written(text):
    model = libsbml.Model(3, 2)
    formula, x = from_mathml(libsbml.parseL3Formula(text), model), np.array([0.3, 1.2, 2.6])
    right = FORMULAS[text]
    for same in (formula, from_mathml(to_mathml(formula), model)):
        function, _ = numeric((same,))
        assert function.values(x)[0] == pytest.approx(right(x))
        slope = (right(x + 1e-6) - right(x - 1e-6)) / 2e-6
        assert function.partials(x)[0] + 0 * x == pytest.approx(slope, abs=1e-5)


def test_a_hill_function_has_a_slope_at_zero():
    function, names = numeric((symbol("x") ** symbol("n"),))
    assert function.jacobian(np.array([{"x": 0.0, "n": 1.0}[n] for n in names])).max() == 1


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        ("<apply><abs/>" * 20_000 + "<ci>k</ci>" + "</apply>" * 20_000, r"line \d+: .* nested"),
        ("<apply><plus/>" + "<ci>k</ci>" * 100_000 + "</apply>", r"line \d+: .* operands"),
        ("<apply><ci>f</ci><ci>k</ci></apply>", "kineticLaw of decay: the function f is not"),
        ("<apply><divide/><ci>k</ci></apply>", "decay"),
        (
            '<apply><csymbol definitionURL="http://www.sbml.org/sbml/symbols/delay">d</csymbol>'
            "<ci>A</ci><cn>1</cn></apply>",
            "kineticLaw of decay: delays are not supported",
        ),
        ("<ci>decay</ci>", "decay.* defined by each other"),
    ],
    ids=["deep", "long", "undefined", "arguments", "delay", "cycle"],
)
def test_a_bad_rate_law_is_refused_with_its_place(inner, message):
    with pytest.raises(pv.InputError, match=message):
        read_system(MODEL.replace("<ci> k </ci>", inner))


def test_a_long_sum_and_a_tower_of_powers_are_read():
    long = MODEL.replace("<ci> k </ci>", "<apply><plus/>" + "<ci>k</ci>" * 3_000 + "</apply>")
    assert read_system(long).rules["decay"] == 3_000 * symbol("k")
    assert from_mathml(libsbml.parseL3Formula("9^(9^(9^9))"), libsbml.Model(3, 2)) == sp.oo


@pytest.mark.parametrize(
    ("body", "message"), [("f{0}(x)", "calls itself"), ("f{1}(x) * f{1}(x + 1)", "100,000 terms")]
)
def test_functions_that_would_not_end_are_refused(body, message):
    model = libsbml.Model(3, 2)
    for i in range(40):
        function = model.createFunctionDefinition()
        function.setId(f"f{i}")
        function.setMath(libsbml.parseL3Formula(f"lambda(x, {body.format(i, i - 1) if i else 1})"))
    with pytest.raises(pv.InputError, match=message):
        from_mathml(libsbml.parseL3Formula("f39(2)"), model)


def test_rules_that_double_at_each_step_are_refused():
    rules = {f"r{i + 1}": symbol(f"r{i}") / (1 + symbol(f"r{i}")) for i in range(60)}
    with pytest.raises(pv.InputError, match="r60"):
        expand(symbol("r60"), rules)
