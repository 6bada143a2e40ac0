"""The reports of the three studies."""

from functools import partial

from petabval.report.page import Page, Plot, Section
from petabval.report.plots.charts import bar_chart, box_chart
from petabval.report.verdicts import studies as verdicts
from petabval.studies import PlantedCases, Planting, SchemeCases

_MEASURES = {  # the label, and whether the axis is logarithmic
    "bias": ("normalised bias (%), median over parameters", True),
    "sd": ("normalised SD (%), median over parameters", True),
    "pe": ("percentage error of held-out series (%)", True),
    "delta_ts": ("separation from the true model (delta TS, in model time)", False),
}
_STATES_DRAWN = 40


def cv_study_page(result: SchemeCases) -> Page:
    summary, plots = result.summary, []
    schemes = list(dict.fromkeys(summary["scheme"]))
    rivals = summary.dropna(subset="wrong_decisions").groupby("model", sort=False)
    wrong = {
        model: part.set_index("scheme")["wrong_decisions"].reindex(schemes).to_numpy()
        for model, part in rivals
    }
    if wrong:
        caption = "How often a rival had a lower mean percentage error than the true model."
        draw = partial(bar_chart, schemes, wrong, "wrong decisions (% of data sets)")
        plots.append(Plot("wrong_decisions", caption, draw))
    for column, (label, logarithmic) in _MEASURES.items():
        groups = {
            model: [part[column][part["scheme"] == scheme].to_numpy() for scheme in schemes]
            for model, part in result.cases.dropna(subset=column).groupby("model", sort=False)
        }
        if groups:
            caption = f"By training scheme: {label}. Boxes span the quartiles of the data sets."
            draw = partial(box_chart, schemes, groups, label, logarithmic=logarithmic)
            plots.append(Plot(column, caption, draw))
    trust = [
        (
            "Each fit starts at the nominal values, so this shows what the design allows, not how"
            " hard the fit is."
        ),
        (
            "A rival that contains the true model predicts as well, so its percentage error should"
            " be the lower about half the time."
        ),
    ]
    methods = (
        f"Following Hasdemir et al. 2015, {summary['realisations'].max()} data sets were simulated"
        f" from the true model with noise of {summary['noise'].iloc[0]:.1%} of each value. Every"
        " model was fitted locally to the training set of each hold-out scheme and of stratified"
        " random cross-validation (SRCV), and judged on the held-out series."
    )
    text = "A scheme is named for what it trains on. `recommended` is by the rule of `petabval cv`."
    return Page(
        "Could this design tell the models apart?",
        verdicts.cv_study_verdict(result),
        trust,
        [Section("Schemes", [text], summary, plots)],
        methods,
    )


def hidden_study_page(result: PlantedCases) -> Page:
    cases, planting = result.cases, result.planting
    sampled = cases[cases["method"] == "bden"]
    planted = sampled[sampled["planted"] == 1]
    found = 100 * planted.groupby(["stateId", "noise"])["found"].mean().unstack()[:_STATES_DRAWN]
    groups = {f"{noise:.1%} noise": found[noise].to_numpy() for noise in found}
    draw = partial(bar_chart, list(found.index), groups, "planted inputs found (%)", upto=100)
    text = (
        "AUC and Brier score are over the states of each case, from BDEN's probabilities and"
        " DEN's areas. summary.tsv also has them by area, as in the paper, and over the visible"
        " states alone. Coverage is that of the 95 % intervals of planted inputs, found or not."
    )
    with_input = planted["case"].nunique()
    trust = [
        (
            f"Each share rests on {with_input} planted cases, and each false-alarm rate on"
            f" {sampled['case'].nunique() - with_input} unplanted ones."
        ),
        "The chains are shorter than those of `petabval hidden`, and held to a looser standard.",
    ]
    methods = (
        f"Following Engelhardt et al. 2017, {planting.inputs} hidden input(s) of random place, sign"
        " and shape, with an area of 10 to 100 % of the state's size, were planted in each case and"
        f" sought with BDEN and with DEN (Engelhardt et al. 2016). {_describe(planting)}"
    )
    plot = Plot("detection", "Where BDEN finds a planted input.", draw)
    return Page(
        "Could this design detect a hidden input?",
        verdicts.hidden_study_verdict(result),
        trust,
        [Section("Detection", [text], verdicts.hidden_study_table(result), [plot])],
        methods,
    )


def repair_study_page(result: PlantedCases) -> Page:
    planting = result.planting
    first = 100 * result.summary.pivot_table("found_first", ["kind", "noise"], "method")
    names = [f"{kind}, {noise:.1%} noise" for kind, noise in first.index]
    groups = {method: first[method].to_numpy() for method in first}
    draw = partial(bar_chart, names, groups, "ranked first (%)", upto=100)
    text = (
        "`found` is by the rule of `petabval repair`, with its confirmation on held-out data. The"
        " other columns judge the ranking alone. AUC is over the ordered pairs of states. The sign"
        " is judged where the first pair is a planted one."
    )
    methods = (
        f"In each of {planting.cases} cases of each kind, data were simulated from the model with"
        f" {planting.inputs} random interaction(s) added or removed. The flaw was sought by"
        " correlating BDEN's hidden inputs with the states (Engelhardt et al. 2017), and by"
        f" refitting candidate edits. {_describe(planting)}"
    )
    plot = Plot("recovery", "How often a planted interaction ranks first.", draw)
    return Page(
        "Could this design name a missing or wrong reaction?",
        verdicts.repair_study_verdict(result),
        ["Planted flaws are among repair's own candidates, which a real flaw need not be."],
        [Section("Recovery", [text], result.summary, [plot])],
        methods,
    )


def _describe(planting: Planting) -> str:
    levels = ", ".join(f"{100 * level:g}" for level in planting.noise)
    handling = "estimated along with the noise, starting from" if planting.estimate else "held at"
    values = "their nominal values"
    if planting.parameter_error:
        values += f" with log-normal errors of {planting.parameter_error:.0%}"
    return (
        f"The noise was {levels} % of each series' mean, and the parameters were {handling}"
        f" {values}."
    )
