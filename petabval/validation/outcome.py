"""What a cross-validation returns."""

from dataclasses import dataclass

import pandas as pd

from petabval.findings import Finding, Question
from petabval.fitting import ALL_DATA, Estimate, Fit, Start, read_starts
from petabval.simulate import Space
from petabval.splits import Folds
from petabval.validation.rules import ValidationRules


@dataclass(frozen=True)
class ValidationFacts:
    by: str  # what the folds hold out: condition, time or observable
    approximate: bool
    compared_over: str  # the unit of the test between rivals
    is_plug_in: bool = False  # scored by the training fit alone, as results up to format 2 are


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Validation(Folds):
    ranking: pd.DataFrame
    scores: pd.DataFrame
    predictions: pd.DataFrame
    separation: pd.DataFrame
    estimates: pd.DataFrame
    adequacy: pd.DataFrame
    starts: pd.DataFrame
    # Of the fits to all the data:
    summary: pd.DataFrame
    full_estimates: pd.DataFrame
    fit: pd.DataFrame
    facts: ValidationFacts
    rules: ValidationRules
    findings: list[Finding]  # for each model its misfit, and for all but the top its comparison

    @property
    def recommended(self) -> str | None:
        """None if every model has a simulation that failed."""
        return next(iter(self.ranking["model"][self.ranking["recommended"]]), None)

    @property
    def leading(self) -> str:
        """The model that the verdict is about."""
        return self.recommended or str(self.ranking["model"].iloc[0])

    def finding(self, question: Question, model: str) -> Finding:
        return next(f for f in self.findings if (f.question, f.subjects) == (question, (model,)))

    def fitted_starts(self, model: str, fold: str = ALL_DATA) -> list[Start]:
        """A fit's starts, best first."""
        rows = self.starts[(self.starts["model"] == model) & (self.starts["fold"] == fold)]
        if rows.empty:
            raise KeyError(f"There is no fit of model {model!r} in fold {fold!r}.")
        return read_starts(rows)

    def full_fit(self, model: str) -> dict[str, float]:
        """The model's estimates from all the data, by id, on the linear scale."""
        return self.estimate(model).values

    def estimate(self, model: str) -> Estimate:
        space = Space(self.models[model].design.estimated)
        converged = bool(self.summary.set_index("model")["converged"][model])
        return Estimate.of(Fit(self.fitted_starts(model), converged), space)
