"""What the report says of hidden inputs."""

from functools import partial

import pandas as pd

from petabval.hidden import InputFacts, Inputs
from petabval.model import TIME, influence
from petabval.report.page import Page, Plot, Section
from petabval.report.pages.series import (
    PANELS_PER_FIGURE,
    paged,
    series_plots,
    time_label,
    with_unit,
)
from petabval.report.plots.network import network_chart
from petabval.report.plots.panels import Curve, Panel
from petabval.report.verdicts.hidden import hidden_verdict, state_labels

_STATES_DRAWN = 50
_COLUMNS = [
    *("stateId", "status", "probability", "conditions", "group", "area", "relative_area"),
    *("detection_limit", "ruled_out"),
]
_DEN = (
    "DEN gives one penalised fit, with no probabilities or intervals. It can select a state in a"
    " correct model."
)


def hidden_page(result: Inputs) -> Page:
    problem, fit = result.problems["original"], result.fit
    curves = {
        "without inputs": fit[["simulation_before"]].set_axis(["simulation"], axis=1),
        "with inputs": fit[["simulation", "lower", "upper"]],
    }
    sections = [
        Section(
            "States",
            [
                "The area is that under the mean input, in the state's units; the relative area is"
                " over the state's size. An input with a relative area below the detection limit"
                " would not show, and one above the last column is ruled out. States of one"
                " group can mimic each other."
            ],
            result.states.filter(_COLUMNS).dropna(axis=1, how="all"),
            [_network(result)],
        ),
        Section("Inputs", plots=_inputs(result)),
        Section(
            "Fit",
            plots=series_plots(
                problem,
                "fit",
                "The fit without and with inputs. Bands hold 95 % of the posterior, without noise.",
                curves,
            ),
        ),
        Section("States over time", plots=_states(result)),
        Section(
            "Interactions",
            [
                "How each input correlates with the states and with other inputs. These are hints;"
                " `petabval repair` tests reactions."
            ],
            result.interactions.head(10),
        ),
        Section(
            "What to measure next",
            [_suggestion(result)],
            result.suggestions.head(5),
        ),
    ]
    return Page(
        f"Hidden inputs of {problem.name}",
        hidden_verdict(result),
        _trust(result),
        sections,
        _methods(result),
    )


def _suggestion(result: Inputs) -> str:
    best, gains = result.suggestions.iloc[0], []
    if best["separates"]:
        gains.append(f"separate {best['separates']}")
    if best["reveals"]:
        gains.append(f"reveal {best['reveals']}")
    gain = f" It would {' and '.join(gains)}." if gains else ""
    return (
        f"A time course of {state_labels(result, [best['stateId']])} would help most.{gain}"
        " Information is in bits, at 5 % noise."
    )


def _trust(result: Inputs) -> list[str]:
    sentences = _sampling(result) if result.facts.method == "bden" else [_DEN]
    if result.faint:
        sentences.append(
            "An input that changes a state by its own size would go unseen on"
            f" {state_labels(result, result.faint)}, so a low probability there means little."
        )
    if not result.facts.fit_converged:
        sentences.append(
            "The fit without inputs may not have reached its optimum, and an input can stand in for"
            " a bad fit."
        )
    return sentences


def _sampling(result: Inputs) -> list[str]:
    facts, states = result.facts, result.states
    chains = f"{facts.chains} chains of {facts.sweeps} sweeps"
    ess, rhat = (
        pd.Series([*states[name], of_parameters], dtype=float)
        for name, of_parameters in (("ess", facts.parameter_ess), ("rhat", facts.parameter_rhat))
    )
    if ess.notna().any():
        chains += (
            f", with at least {ess.min():.0f} effective samples and R-hat at most {rhat.max():.3f}"
        )
    if not facts.converged:
        return [f"The sampler did not converge, so the probabilities may be far off: {chains}."]
    others = states[["probability_narrow", "probability_wide"]]
    moved = others.sub(states["probability"], axis=0).abs().max().max()
    return [
        f"The sampler converged: {chains}.",
        (
            "A prior on the inputs' size that is three times wider or narrower moves a probability"
            f" by at most {moved:.2f}."
        ),
        *_tether(facts),
    ]


def _tether(facts: InputFacts) -> list[str]:
    if facts.tether is None or facts.parameter_ess is None:
        return []
    return [
        "The parameters were refitted for each likely set of inputs. Those that the data leave"
        f" loose then had a prior SD of a factor {10**facts.tether:.2f} around that fit, so the"
        " intervals do not allow for values far from it."
    ]


def _network(result: Inputs) -> Plot:
    system = result.problems["original"].system
    states = result.states.head(_STATES_DRAWN).set_index("stateId")
    values, legend = states["probability"], "probability of a hidden input"
    if result.facts.method == "den":
        values = (states["relative_area"] / max(states["relative_area"].max(), 1e-12)).where(
            states["visible"]
        )
        legend = "relative area, over the largest"
    flows = {
        (a, b)
        for r in system.reactions
        for a, n in r.change.items()
        for b, m in r.change.items()
        if n.is_negative and m.is_positive
    }
    causes = influence(system).causes
    acts = {(a, b) for b in states.index for a in causes[b] if a != b and (b, a) not in flows}
    edges = sorted(
        (a, b, (a, b) in flows) for a, b in flows | acts if a in states.index and b in states.index
    )
    caption = (
        "The network. Solid arrows carry matter, dotted ones only influence. The data cannot see"
        " the dashed states."
    )
    labels = {state: system.names[state] for state in states.index}
    return Plot("network", caption, partial(network_chart, labels, values.to_dict(), edges, legend))


def _band(label: str, table: pd.DataFrame) -> Curve:
    return Curve(label, *(table[name].to_numpy() for name in ("time", "mean", "lower", "upper")))


def _inputs(result: Inputs) -> list[Plot]:
    problem = result.problems["original"]
    visible = result.states["stateId"][result.states["visible"]]
    names = {e.condition: e.name for e in problem.design.experiments.values()}
    tables = result.inputs.groupby(["stateId", "simulationConditionId"])
    units = problem.system.units
    panels = []
    for state in visible[
        : max(len(result.findings[0].subjects), PANELS_PER_FIGURE // 2 // len(names), 1)
    ]:
        unit = (
            f"{units[state]} per {units[TIME.name]}"
            if state in units and TIME.name in units
            else f"per {units.get(TIME.name, 'time')}"
        )
        for condition, name in list(names.items())[:PANELS_PER_FIGURE]:
            title = problem.system.names[state] + (f", {name}" if len(names) > 1 else "")
            curve = _band("hidden input", tables.get_group((state, condition)))
            panels.append(
                Panel(title, time_label(problem), with_unit("input", unit), [curve], zero_line=True)
            )
    return paged(
        "inputs",
        "The likeliest inputs: posterior mean and 95 % interval.",
        panels[: 2 * PANELS_PER_FIGURE],
    )


def _states(result: Inputs) -> list[Plot]:
    problem = result.problems["original"]
    tables = result.trajectories.groupby(["stateId", "experiment"])
    system, experiments, panels = problem.system, problem.design.experiments, []
    for state in result.states["stateId"][: max(1, PANELS_PER_FIGURE // len(experiments))]:
        for label, experiment in list(experiments.items())[:PANELS_PER_FIGURE]:
            table = tables.get_group((state, label))
            curves = [
                Curve("without inputs", table["time"].to_numpy(), table["before"].to_numpy()),
                _band("with inputs", table),
            ]
            y_label = with_unit(system.names[state], system.units.get(state))
            panels.append(
                Panel(
                    experiment.name if len(experiments) > 1 else "",
                    time_label(problem),
                    y_label,
                    curves,
                )
            )
    return paged("states", "The states without and with inputs, with 95 % intervals.", panels)


def _methods(result: Inputs) -> str:
    facts = result.facts
    form = f"a cubic spline through {facts.knots} knots" if facts.knots > 1 else "a constant"
    opening = (
        f"Each of {len(result.states)} states was given an unknown input, {form} in each condition."
    )
    if facts.method == "den":
        return (
            f"{opening} Inputs and parameters were fitted with the dynamic elastic net (Engelhardt"
            f" et al. 2016), its penalties ({facts.alpha1:.3g} and {facts.alpha2:.3g}) chosen"
            f" by cross-validation."
        )
    # Results up to format 2 have no tether.
    priors = (
        "The priors of rates and noise levels fell off below floors taken from the fit without"
        " inputs."
    )
    if facts.tether is not None:
        priors = (
            "Each input was the sum of a part that all conditions shared and a part of each"
            " condition's own, or was confined to one condition. The parameters' priors were"
            " multiplied by a Gaussian around their best fit under the inputs that were on, with an"
            f" SD of {facts.tether:g} decades for those that the data leave loose."
        )
    return (
        f"{opening} The inputs had a Bayesian dynamic elastic-net prior (Engelhardt et al. 2017) as"
        " the slab of a spike-and-slab prior, and the noise variances were integrated out to a"
        f" Student-t likelihood. {priors} Inputs, switches, hyperparameters and the estimated"
        f" parameters were sampled jointly by Metropolis-Hastings, in {facts.chains} chains of"
        f" {facts.sweeps} sweeps."
    )
