"""What the report says of a repair."""

from collections.abc import Sequence
from functools import partial

from petabval.repairs import Repairs
from petabval.report.page import Page, Plot, Section
from petabval.report.pages.series import series_plots
from petabval.report.plots.charts import bar_chart
from petabval.report.verdicts.repair import repair_verdict

_EDITS_DRAWN = 15


def repair_page(result: Repairs, split_notes: Sequence[str]) -> Page:
    original, first = result.problems["original"], result.steps[0]
    trust = [
        (
            "The search saw all the data, and the held-out data only confirm its result. That"
            " gain is therefore optimistic; a new experiment is the real test."
        ),
        (
            "An edit is the best of the kinds that were tried, and another mechanism may fit as"
            " well. Its intervals are from the curvature at the fit."
        ),
        *(f"To confirm an edit: {note}" for note in split_notes),
    ]
    if not first.fit_converged:
        trust.append(
            "The unedited fit may not have reached its optimum, and an edit can stand in for a bad"
            " fit."
        )
    if first.inputs_untested:
        trust.append(f"An outside influence was not tested for. {first.inputs_untested}")
    shown = result.candidates[result.candidates["step"] == 1].head(_EDITS_DRAWN)
    draw = partial(
        bar_chart,
        list(shown["candidate"]),
        {"": shown["delta_bic"].to_numpy()},
        "BIC of the original, less that of the edited model",
    )
    evidence = [
        Plot(
            "edits",
            f"Evidence for the leading edits. The first needed more than {first.threshold:.1f}.",
            draw,
        )
    ]
    curves = {"original": result.fit[["simulation_before"]].set_axis(["simulation"], axis=1)}
    curves |= {"repaired": result.fit[["simulation"]]} if len(result.repairs) else {}
    columns = [
        "description",
        "chi2",
        "delta_bic",
        "cv_gain",
        "group",
        "supported",
        "mends",
        "step",
    ]
    leading = result.candidates.groupby("step").head(10)[columns]
    sections = [
        Section(
            "Edits",
            [
                "Edits of one group cannot be told apart. One of a large family must gain more to"
                " be supported. Chi-square uses the sigmas of the fit before the edit."
            ],
            leading,
            evidence if len(shown) else [],
        ),
        Section(
            "Fit",
            plots=series_plots(
                original, "repair_fit", "The best fit to all data, before and after.", curves
            ),
        ),
    ]
    methods = (
        f"Extending Engelhardt et al. 2017, {first.candidates} candidate edits were screened in the"
        f" linearised model, and {(result.candidates['step'] == 1).sum()} were refitted with all"
        " parameters free. An edit was supported if it lowered the BIC by more than the number of"
        " candidates explains. The best was confirmed by cross-validation by"
        f" {result.by} (Hasdemir et al. 2015). The search used all the data."
    )
    return Page(
        f"Repair of {original.name}",
        repair_verdict(result),
        trust,
        sections,
        methods,
    )
