"""The result of a repair, and what the report says of it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from petabval.errors import listing
from petabval.report import Page, Plot, Section
from petabval.results import Result

_EDITS_DRAWN = 15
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
        from petabval.plots.charts import bar_chart  # matplotlib is slow to import
        from petabval.results.series import series_plots

        original, facts = self.problems["original"], self.run["repair"]
        first = facts["steps"][0]
        trust = [
            (
                "The search saw all the data, and the held-out data only confirm its result. That"
                " gain is therefore optimistic; a new experiment is the real test."
            ),
            (
                "An edit is the best of the mass-action candidates. Another rate law, or a state"
                " that the model lacks, may fit as well."
            ),
            *facts["split"],
        ]
        trust += [
            "The unedited fit may not have reached its optimum, and an edit can stand in for a bad"
            " fit."
        ] * (not first["fit_converged"])
        trust += [f"An outside influence was not tested for. {first['inputs_untested']}"] * bool(
            first["inputs_untested"]
        )
        shown = self.candidates[self.candidates["step"] == 1].head(_EDITS_DRAWN)
        draw = partial(
            bar_chart,
            list(shown["description"]),
            {"": shown["delta_bic"].to_numpy()},
            "BIC of the original, less that of the edited model",
        )
        evidence = [
            Plot(
                "edits",
                "Evidence for the leading edits. Support needs more than"
                f" {first['threshold']:.1f}.",
                draw,
            )
        ]
        curves = {"original": self.fit[["simulation_before"]].set_axis(["simulation"], axis=1)}
        curves |= {"repaired": self.fit[["simulation"]]} if len(self.repairs) else {}
        columns = [
            "description",
            "chi2",
            "delta_bic",
            "cv_gain",
            "group",
            "supported",
            "step",
            "constant",
            "rate",
        ]
        leading = self.candidates.groupby("step").head(10)[columns]
        sections = [
            Section(
                "Edits",
                [
                    "Edits of one group cannot be told apart. Chi-square uses the sigmas of the fit"
                    " before the edit."
                ],
                leading,
                evidence[: len(shown)],
            ),
            Section(
                "Fit",
                plots=series_plots(
                    original, "repair_fit", "The best fit to all data, before and after.", curves
                ),
            ),
        ]
        methods = (
            f"Extending Engelhardt et al. 2017, {first['candidates']} single edits of the network"
            " were screened by their sensitivities and by simulation, and"
            f" {(self.candidates['step'] == 1).sum()} were refitted with all parameters free. An"
            f" edit was supported if it lowered the BIC by more than {first['threshold']:.1f}, no"
            " simpler edit did as well, and it raised the held-out log-likelihood in"
            f" cross-validation by {facts['by']} (Hasdemir et al. 2015). The search used all the"
            f" data. {self.software()}"
        )
        return Page(
            f"Repair of {original.name}",
            self.verdict(),
            trust + self.run["warnings"],
            sections,
            methods,
        )
