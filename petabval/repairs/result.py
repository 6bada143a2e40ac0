"""The result of a repair."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from petabval.errors import listing
from petabval.report import Page
from petabval.results import Result

_MISFIT = 2.5  # chi-square per measurement


@dataclass(frozen=True, eq=False, repr=False)
class Repair(Result):
    repairs: pd.DataFrame  # the supported edits of each step, best first
    candidates: pd.DataFrame  # every edit that was refitted
    fit: pd.DataFrame  # each measurement, simulated before and after

    @property
    def problem(self) -> Any:
        """The repaired problem as a petab problem, or None if no edit is supported."""
        return self.problems["repaired"].to_petab() if "repaired" in self.problems else None

    @property
    def chi2_before(self) -> float:
        return float(self.run["repair"]["steps"][0]["chi2"])

    @property
    def applied(self) -> pd.DataFrame:
        return self.repairs.drop_duplicates("step")

    def main_table(self) -> pd.DataFrame:
        return self.repairs[
            ["description", "chi2", "delta_bic", "cv_gain", "constant", "group", "step"]
        ]

    def verdict(self) -> list[str]:
        sentences = []
        for number, facts in enumerate(self.run["repair"]["steps"], 1):
            own = self.candidates[self.candidates["step"] == number]
            sentences += (
                self._mended(own, facts)
                if own["supported"].any()
                else self._unmended(own, facts, number > 1)
            )
        if len(self.repairs) and (left := self.applied["chi2"].iloc[-1] / len(self.fit)) > _MISFIT:
            sentences.append(
                f"The repaired model still misfits: its errors are {left**0.5:.2g} times the noise."
            )
        return sentences

    def _mended(self, table: pd.DataFrame, facts: dict[str, Any]) -> list[str]:
        best = table.iloc[0]
        by = f", driven by {best['modifier']}" * bool(best["modifier"])
        influence = f"the influence of {best['modifier']} on " * bool(best["modifier"])
        scheme = f"{best['reactants']} -> {best['products']}".strip()
        action = {
            "add": f"Add the reaction {scheme}{by}, at the rate {best['rate']}",
            "remove": f"Remove {influence}{best['reactionId']} ({scheme})",
        }.get(
            best["edit"], f"Let {best['modifier']} {best['edit']} {best['reactionId']} ({scheme})"
        )
        sentences = [
            f"{action}.",
            (
                f"That takes chi-square from {facts['chi2']:.1f} to {best['chi2']:.1f} on"
                f" {len(self.fit)} measurements, and gains {best['cv_gain']:.1f} in held-out"
                " log-likelihood."
            ),
        ]
        if len(same := table["description"][table["group"] == best["group"]][1:]):
            sentences.append(f"The data cannot tell it from: {listing(same, 5)}.")
        refuted = (table["cv_gain"] <= 0) & (table["delta_bic"] > best["delta_bic"])
        if refuted.any():
            names = listing(table["description"][refuted], 5)
            sentences.append(f"These fit better still, but fail on held-out data: {names}.")
        return sentences

    def _unmended(self, table: pd.DataFrame, facts: dict[str, Any], further: bool) -> list[str]:
        if facts["cut_short"]:
            return [
                f"The time budget ran out after {len(table)} edits were refitted. None of those is"
                " supported."
            ]
        if outside := facts["outside"]:
            return [
                (
                    f"The {'remaining ' * further}misfit looks like an outside influence on"
                    f" {outside['state']}, so no {'further ' * further}edit is made."
                ),
                (
                    f"A free-form input there takes chi-square from {facts['chi2']:.1f} to"
                    f" {outside['chi2']:.1f}, and the best edit only to {table['chi2'].min():.1f}."
                    " Run `petabval hidden` for its time course."
                ),
            ]
        sentences = [
            f"No {'further ' * further}edit is supported: none of {facts['candidates']} candidates"
            " both fits and predicts better."
        ]
        if len(refuted := table["description"][table["cv_gain"].notna()]):
            sentences.append(
                f"These fit better, but do not predict held-out data better: {listing(refuted, 5)}."
            )
        if facts["inputs"]:
            sentences.append(
                f"Yet free-form inputs on {listing(facts['inputs'])} improve the fit. Run `petabval"
                " hidden` to see them."
            )
        return sentences

    def page(self) -> Page:
        from petabval.repairs.page import repair_page  # matplotlib is slow to import

        return repair_page(self)
