"""Formulas have PEtab's values, or a message."""

import math
import operator
import random

import numpy as np
import pytest

from petabval.model import numeric
from petabval.problem.grammar import formula_text, to_formula

pytestmark = pytest.mark.timeout(60)
VALUES = {"a": 2.0, "b": -0.5, "c": 0.0, "time": 3.0}


def value_of(expression):
    function, names = numeric((expression,))
    with np.errstate(all="ignore"):
        return float(function.values(*np.array([VALUES[name.strip("<>")] for name in names]))[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a > 1", 1),
        ("a * (time > 0)", 2),
        ("a * (a > 0 && b >= 0)", 0),
        ("true + true + false", 2),
        ("b && a", 1),
        ("c || a - 2", 0),
        ("!a + !c + !!b", 2),
        ("-(a > 0)", -1),
        ("exp(a == 2)", math.e),
        ("(a > 0) == (b > 0)", 0),
        ("3 > a > 1", 0),
        ("true || false && false", 0),
        ("-a^2", -4),
        ("a^-1 * 4", 2),
        ("a^3^2", 512),
        ("8 / a / a - 1 - 1", 0),
        ("piecewise(1, c, 2, a - 2, 3, b, 4)", 3),
        ("piecewise(a > 1, true, 5)", 1),
        ("piecewise(7)", 7),
        ("piecewise(1, piecewise(a, b > 0, c) < 1, 2)", 1),
        ("piecewise(1 / 0, false, a)", 2),
        ("min(a, inf) + max(b, a > 0) + (ln(a) < inf)", 4),
        ("log(8, a) + log2(a) + log10(100) + pow(a, 3) + abs(b) * sign(b)", 13.5),
        ("arccot(b) + arccoth(a) + sec(a)", math.atan(-2) + math.atanh(0.5) + 1 / math.cos(2)),
        ("abs(sqrt(a) / 1e9 + 1)^1e8", math.exp(math.sqrt(2) / 10)),
        ("+".join(f"(a > {i})" for i in range(40)) + " > 1", 1),
        ("piecewise(" + "".join(f"{i}, time < {i / 50}, " for i in range(300)) + "0)", 151),
        ("a / (time > 0)", 2),
        ("(" * 150 + "a" + ")" * 150, 2),
        (" + ".join(f"a / {i}" for i in range(1, 1001)), 2 * sum(1 / i for i in range(1, 1001))),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_formula_has_petabs_value(text, expected):
    assert value_of(to_formula(text)) == pytest.approx(expected)


BINARY = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
}
CALLS = {
    "!": (1, operator.not_),
    "-": (1, operator.neg),
    "abs": (1, abs),
    "sign": (1, lambda a: (a > 0) - (a < 0)),
    "min": (2, min),
    "max": (2, max),
    "piecewise": (3, lambda a, condition, b: a if condition else b),
}


def random_formula(rng, depth):
    """Its text, and its value in plain Python."""
    if not depth or rng.random() < 0.15:
        return rng.choice([*VALUES.items(), ("0", 0), ("1.5", 1.5), ("true", 1), ("false", 0)])
    name = rng.choice([*BINARY, *CALLS])
    count, function = CALLS.get(name) or (2, BINARY[name])
    texts, values = zip(*(random_formula(rng, depth - 1) for _ in range(count)), strict=True)
    text = f"{name}({', '.join(texts)})" if name in CALLS else name.join(texts)
    return f"({text})", function(*values)


def test_random_mixes_of_truths_and_numbers_keep_their_value_also_in_print():
    rng = random.Random(0)
    for _ in range(150):
        text, expected = random_formula(rng, 3)
        expression = to_formula(text)
        assert value_of(expression) == expected, text
        assert value_of(to_formula(formula_text(expression))) == expected, text


@pytest.mark.parametrize("name", ["sin", "cos", "tan", "sec", "csc", "cot"])
@pytest.mark.parametrize("suffix", ["", "h"])
def test_each_trigonometric_function_has_its_inverse(name, suffix):
    expression = to_formula(f"arc{name}{suffix}({name}{suffix}(a / 3) + c)")
    assert value_of(expression) == pytest.approx(2 / 3)
    assert value_of(to_formula(formula_text(expression))) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{name}(a / 3)" for name in ["abs", "sign", "sqrt", "exp", "log2", "arcsech", "csc"]),
        "abs(1 - a^a) + min(a, 3) * max(a, 1) + log(3, a)",
        "a * (a > 0 && !(a > 5)) + piecewise(ln(-a), a < 0, a^2)",
    ],
)
def test_a_formula_has_its_derivative(text):
    function, _ = numeric((to_formula(text),))
    with np.errstate(all="ignore"):
        (below, above), *_ = function.values(np.array([2 - 1e-6, 2 + 1e-6]))
    slope = function.jacobian(np.array([2.0]))[0, 0]
    assert slope == pytest.approx((above - below) / 2e-6, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (text, "no finite real value")
            for text in (
                *("a / 0", "1 / 0", "0 / 0", "inf", "-Inf", "1e999", "a * 1e200 * 1e200", "log(0)"),
                *("sqrt(-1)", "a + (-8)^(1/3)", "arcsin(2) > a", "sin(inf)", "log(a, 1)"),
                *("9^9^9^9", "a^9^9^9^9", "exp(exp(exp(99)))", "(2 * a)^1e9", "max(a, 0 / 0)"),
            )
        ),
        ("(" * 5000 + "a" + ")" * 5000, "too long or too deeply"),
        ("-" * 3000 + "a", "too long or too deeply"),
        ("sin(" * 60 + "a" + ")" * 60, "too long or too deeply"),
        ("a^" * 300 + "a", "too long or too deeply"),
        ("tanh(1 + b * " * 15 + "sqrt(a)" + ")" * 15, "too long or too deeply"),
        ("*".join(f"x{i}" for i in range(4000)), "too long or too deeply"),
        ("", "ends too soon"),
        ("(a", "ends too soon"),
        ("a b", "'b' is out of place"),
        ("a ** 2", r"'\*' is out of place"),
        ("2µ", "'µ' is out of place"),
        ("NaN", "reserved word"),
        ("floor(a)", "no function floor"),
        ("min(a, b, c)", "min has 3 arguments, but takes 2"),
        ("piecewise(a, b > 0)", "default value"),
    ],
    ids=lambda value: value[:24],
)
def test_any_other_gets_a_message(text, message):
    with pytest.raises(ValueError, match=message):
        to_formula(text)
