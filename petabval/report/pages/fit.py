"""What the report says of a fit."""

from functools import partial

from petabval.fitting import FIT_RULES, THRESHOLD, Estimation
from petabval.report.page import Page, Plot, Section
from petabval.report.pages.series import MAX_PANELS, paged, series_plots
from petabval.report.plots.fits import Profile, profile_grid, waterfall
from petabval.report.verdicts.fit import fit_verdict


def fit_page(result: Estimation) -> Page:
    problem, starts = result.problems["fitted"], result.starts
    ends = starts.groupby("search")["value"].min().to_numpy()
    sections = [
        Section(
            "The fit and the data",
            table=result.summary,
            plots=series_plots(
                problem, "fit", "At the measured times.", {"fit": result.fit[["simulation"]]}
            ),
        ),
        Section("Estimates", table=result.estimates, plots=_profiles(result)),
        Section(
            "The search",
            plots=[
                Plot(
                    "waterfall",
                    "Where each independent search ended. Those in blue reached the best fit.",
                    partial(waterfall, ends, FIT_RULES.same_optimum),
                )
            ],
        ),
    ]
    methods = f"Parameters were estimated from all the data, in {len(starts)} local fits."
    trust = ["A fit does not show that the model predicts. Cross-validation tests that."]
    if len(result.profiles):
        methods += (
            f" The {FIT_RULES.level:.0%} intervals hold the values whose profile likelihood is"
            f" within {THRESHOLD:.2f} of the optimum, inside the bounds."
        )
        trust.append("The intervals assume that the model and its noise model are right.")
    return Page(f"Fit of {problem.name}", fit_verdict(result), trust, sections, methods)


def _profiles(result: Estimation) -> list[Plot]:
    parameters = result.problems["fitted"].design.parameters
    estimates = result.estimates.set_index("parameterId")
    drawn = [
        Profile(
            name,
            points["value"].to_numpy(),
            points["rise"].to_numpy(),
            logarithmic=parameters[name].scale != "lin",
            **estimates.loc[name],
        )
        for name, points in result.profiles.groupby("parameterId", sort=False)
    ]
    caption = (
        "The loss in log-likelihood when one parameter is held and the others are refitted. Its"
        " interval, shaded, ends at the dashed line or at a bound."
    )
    if len(drawn) > MAX_PANELS:
        caption += f" These are the first {MAX_PANELS} of {len(drawn)}."
    draw = partial(profile_grid, threshold=THRESHOLD)
    return paged("profiles", caption, drawn[:MAX_PANELS], draw)
