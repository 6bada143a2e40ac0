"""How the data were split."""

import numpy as np
import pandas as pd

from petabval.splits import Balance, Folds, Layout, Scheme

_TESTS_LESS = "This tests less than new conditions would."
_SCHEMES = {
    Scheme.STRATIFIED: "{conditions} conditions are dealt into {folds} stratified folds.",
    Scheme.HOLDOUT: "{conditions} conditions with {label} are held out.",
    Scheme.EACH_CONDITION: "Each of {conditions} conditions is held out in turn.",
    Scheme.EACH_LEVEL: "Each level of {label} is held out in turn.",
    Scheme.TIME_BLOCKS: "{folds} blocks of time are held out in turn.",
    Scheme.INTERLEAVED: "{folds} interleaved sets of time points are held out in turn.",
    Scheme.OBSERVABLES: "{observables} observables are dealt into {folds} folds.",
    Scheme.OTHER: "The data are split by {by} into {folds} folds.",
}


def describe_split(layout: Layout) -> list[str]:
    design, tested = layout.folds[0].problem.design, layout.tested
    scheme = _SCHEMES[layout.scheme].format(
        conditions=len(np.unique(design.conditions[tested])),
        observables=design.rows["observable"].iloc[tested].nunique(),
        folds=sum(fold.repeat == 0 for fold in layout.folds),
        label=layout.label,
        by=layout.by,
    )
    sentences = ["Fewer than two conditions can be held out."] if layout.fell_back else []
    sentences.append(scheme if layout.by == "condition" else f"{scheme} {_TESTS_LESS}")
    sentences += map(_balance, layout.balances)
    total = len(design.rows)
    if never := total - len(tested):
        sentences.append(
            f"{never} of {total} measurements ({never / total:.0%}) always train and are never"
            " tested."
        )
    return sentences


def _balance(balance: Balance) -> str:
    if balance.least == balance.most:
        times = {1: "once", 2: "twice"}.get(balance.least, f"{balance.least} times")
    else:
        times = (
            f"{balance.least} to {balance.most} times (a level's count differs by at most"
            f" {balance.spread} between folds)"
        )
    return f"{balance.factor}: each fold tests each of its {balance.levels} levels {times}."


def folds_table(result: Folds) -> pd.DataFrame:
    folds = result.folds()
    labels = folds[0].problem.design.rows["experiment"]
    rows = [
        (f.name, len(f.train_rows), len(f.test_rows), labels.iloc[f.test_rows].nunique())
        for f in folds
    ]
    return pd.DataFrame(rows, columns=["fold", "train_rows", "test_rows", "test_conditions"])
