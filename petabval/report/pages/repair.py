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
            "An edit is the best of the mass-action candidates. Another rate law, or a state"
            " that the model lacks, may fit as well."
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
        list(shown["description"]),
        {"": shown["delta_bic"].to_numpy()},
        "BIC of the original, less that of the edited model",
    )
    evidence = [
        Plot(
            "edits",
            f"Evidence for the leading edits. Support needs more than {first.threshold:.1f}.",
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
        "step",
        "constant",
    ]
    leading = result.candidates.groupby("step").head(10)[columns]
    sections = [
        Section(
            "Edits",
            [
                "Edits of one group cannot be told apart, and one that a simpler edit matches is"
                " not supported. Chi-square uses the sigmas of the fit before the edit."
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
        f"Extending Engelhardt et al. 2017, {first.candidates} single edits of the network"
        " were screened by their sensitivities and by simulation, and"
        f" {(result.candidates['step'] == 1).sum()} were refitted with all parameters free. An"
        f" edit was supported if it lowered the BIC by more than {first.threshold:.1f}, no"
        " simpler edit did as well, and it raised the held-out log-likelihood in"
        f" cross-validation by {result.by} (Hasdemir et al. 2015). The search used all the"
        " data."
    )
    return Page(
        f"Repair of {original.name}",
        repair_verdict(result),
        trust,
        sections,
        methods,
    )
