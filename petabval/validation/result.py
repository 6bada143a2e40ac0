"""The result of a cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from petabval.errors import listing
from petabval.fitting import Objective
from petabval.fitting.multistart import Start
from petabval.report import Page
from petabval.simulate import Simulator
from petabval.simulate.space import Space
from petabval.splits.result import Split
from petabval.validation.tables import ALL_DATA

_ADEQUACY = {
    "predicts": (
        "{name} passes the checks of adequacy: its 95 % intervals cover {coverage:.0%} of the"
        " held-out data, and its errors are {rms:.2g} times the expected size.{left_out}"
    ),
    "poor": "{name} is not adequate: {findings}.",
    "undecided": (
        "Whether {name} is adequate is undecided: too few held-out predictions rest on determined"
        " parameters and converged fits."
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Split):
    ranking: pd.DataFrame
    scores: pd.DataFrame
    predictions: pd.DataFrame
    separation: pd.DataFrame
    estimates: pd.DataFrame
    adequacy: pd.DataFrame
    starts: pd.DataFrame

    HAS_REPORT = True

    @property
    def recommended(self) -> str:
        """The simplest model that is not worse than the best."""
        return str(self.ranking["model"][self.ranking["recommended"]].iloc[0])

    def main_table(self) -> pd.DataFrame:
        return self.ranking.drop(columns=["parameters", "reason"])

    def verdict(self) -> list[str]:
        best, *rivals = self.ranking.itertuples()
        sentences = []
        if worse := [
            f"{r.model} (by {-r.difference:.1f}, p = {r.p:.2g})"
            for r in rivals
            if r.verdict == "worse"
        ]:
            sentences.append(
                f"{best.model} predicts the held-out data better than {listing(worse)}."
            )
        if tied := [r.model for r in rivals if r.verdict == "tied"]:
            sentences.append(
                f"{best.model} has the top score, but the held-out data cannot tell it from"
                f" {listing(tied)}."
            )
        sentences += [
            f"{best.model} scores {-r.difference:.1f} above {r.model}, but the comparison is"
            f" undecided: {r.reason}."
            for r in rivals
            if r.verdict == "undecided"
        ]
        if len(worse) < len(rivals):
            sentences.append(
                f"{self.recommended} is the simplest model that is not shown to be worse."
            )
        sentences.append(self.describe_adequacy(self.recommended))
        return ["Approximate: " * self.run["approximate"] + sentences[0], *sentences[1:]]

    def describe_adequacy(self, model: str) -> str:
        adequacy = self.ranking.set_index("model")["adequacy"][model]
        checks = self.adequacy[self.adequacy["model"] == model].set_index("check")
        loose = self.predictions["undetermined"][self.predictions["model"] == model].mean()
        return _ADEQUACY[adequacy].format(
            name=model,
            findings="; ".join(checks["finding"][checks["failed"]]),
            coverage=checks["value"].get("coverage"),
            rms=checks["value"].get("residual RMS"),
            left_out=f" That leaves out the {loose:.0%} of its predictions that rest on"
            " undetermined parameters." * bool(loose >= 0.005),
        )

    def page(self) -> Page:
        from petabval.validation.page import cross_validation_page  # matplotlib is slow to import

        return cross_validation_page(self)

    def fitted_starts(self, model: str, fold: str = ALL_DATA) -> list[Start]:
        """A fit's starts, best first."""
        rows = self.starts[(self.starts["model"] == model) & (self.starts["fold"] == fold)]
        if rows.empty:
            raise KeyError(f"There is no fit of model {model!r} in fold {fold!r}.")

        def vector(cell: str) -> np.ndarray:
            return np.array(cell.split(";") if cell else [], dtype=float)

        return [
            Start(r.kind, vector(r.x0), vector(r.x), r.value, r.loglik, r.gradients)
            for r in rows.itertuples()
        ]

    def full_fit(self, model: str) -> dict[str, float]:
        """The estimates from all the data."""
        return Space(self.models[model].design.estimated).values(self.fitted_starts(model)[0].x)

    def pypesto_result(self, model: str, fold: str = ALL_DATA) -> Any:
        """A fold's fit as a `pypesto.Result`, whose `problem` goes on to profiles and sampling."""
        from petabval.fitting.pypesto_bridge import pesto_result

        starts = self.fitted_starts(model, fold)
        rows = {f.name: f.train_rows for f in self.folds(model)}.get(fold)
        return pesto_result(Objective(Simulator(self.models[model]), rows), starts)
