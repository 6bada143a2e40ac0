"""Find hidden inputs: fit the model, augment it, and sample or fit the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from petabval.errors import InputError, ModelError, listing
from petabval.findings import Finding
from petabval.fitting import Estimate, Objective, first_fit, objective_for, prepare
from petabval.hidden.augment import Augmented, eligible_states, require_tractable
from petabval.hidden.bden import run_bden
from petabval.hidden.den import fit_den
from petabval.hidden.identifiability import Identifiability
from petabval.hidden.linear import Linearisation
from petabval.hidden.mcmc import Effort
from petabval.hidden.model import InputModel, Place, loosest_accuracy
from petabval.hidden.outcome import InputFacts, Inputs, judge_inputs, statuses
from petabval.hidden.prior import MOST_INPUTS
from petabval.hidden.rules import INPUT_RULES
from petabval.hidden.sizing import sized
from petabval.hidden.spline import Knots, Spline
from petabval.hidden.summaries import Summaries
from petabval.problem import Problem
from petabval.runtime import Context, Shared
from petabval.simulate import SimulationError, Space


def plan_inputs(
    problem: Problem, states: Sequence[str] | None, knots: Knots
) -> tuple[Spline, list[str]]:
    """Refuses, before any compile, a problem that cannot take inputs."""
    spline, chosen = Spline.for_problem(problem, knots), eligible_states(problem, states)
    require_tractable(problem, chosen, spline)
    return spline, chosen


@dataclass(frozen=True)
class Setup:
    model: Shared[InputModel]
    estimate: Estimate  # without inputs
    starts: list[Place]  # its fit, and then the nominal values if they are elsewhere
    cut_short: bool = False

    @classmethod
    def of(cls, augmented: Augmented, plain: Objective, estimate: Estimate) -> "Setup":
        """`plain` is the objective of the problem without inputs."""
        space = plain.space
        x = space.vector(estimate.values, plain.prior.centre)
        nominal = np.where(np.isnan(space.nominal), x, space.nominal)
        points = [x] if np.allclose(x, nominal, atol=0.05 * space.decade(x)) else [x, nominal]
        model = Shared(InputModel, augmented, loosest_accuracy(plain, x))
        if not model.value.states:
            raise InputError(
                f"No observable depends on {listing(augmented.states)}, so the data say nothing of"
                " inputs there."
            )
        return cls(model, estimate, [model.value.without_inputs(space.values(p)) for p in points])


@dataclass(frozen=True)
class Answer:
    """That of BDEN or DEN, with its finding."""

    summaries: Summaries
    states: pd.DataFrame  # in the model's order
    weights: np.ndarray  # of each state's input, from 0 to 1
    seen: Identifiability
    posterior: xr.Dataset
    facts: InputFacts
    finding: Finding


def find_inputs(
    problem: Problem,
    states: Sequence[str] | None,
    knots: Knots,
    method: str,
    context: Context,
    estimate: Estimate | None = None,
    edits: Sequence[str] = (),
) -> Inputs:
    """`estimate` is the problem's fit to all the data, if that is known. `edits` say how the
    problem differs from the user's."""
    spline, chosen = plan_inputs(problem, states, knots)
    plain = objective_for(prepare([problem], context)[0])
    with context.share(1 / 3) as fitting:
        estimate = estimate or first_fit(plain, context)
    try:
        augmented = sized(plain.value.simulator, estimate.values, spline, chosen, context)
        setup = Setup.of(augmented, plain.value, estimate)
        answer = infer(replace(setup, cut_short=fitting.was_cut_short), method, context)
        summaries, before = answer.summaries, setup.starts[0]
        simulated = summaries.simulate()
        return Inputs(
            problems={"original": problem, "augmented": augmented.written()},
            states=_likeliest_first(answer.states),
            inputs=summaries.inputs(),
            interactions=summaries.interactions(simulated, answer.weights, before),
            fit=summaries.fit(simulated, before),
            trajectories=summaries.trajectories(simulated, before),
            suggestions=answer.seen.suggestions(answer.weights, before),
            posterior=answer.posterior,
            facts=replace(answer.facts, edits=list(edits)),
            findings=[answer.finding],
        )
    except SimulationError as error:
        raise ModelError(
            f"{problem.name} is too unstable near its best fit to take inputs: {error}."
        ) from None


def infer(setup: Setup, method: str, context: Context, effort: Effort | None = None) -> Answer:
    model = setup.model.value
    facts = InputFacts(
        method=method,
        knots=model.shape[2],
        fit_converged=setup.estimate.converged,
        estimates=setup.estimate.values,
        at_bound=setup.estimate.at_bound,
        cut_short=setup.cut_short,
    )
    with context.share() as share:
        if method == "bden":
            posterior, linear, columns, facts = _bden(setup, facts, context, effort or Effort())
        else:
            posterior, linear, columns, facts = _den(setup, facts)
    facts = replace(facts, cut_short=facts.cut_short or share.was_cut_short)
    summaries, augmented = Summaries(model, *map(np.concatenate, posterior[:2])), model.augmented
    own = pd.DataFrame(columns, np.flatnonzero(model.visible)).reindex(range(len(model.visible)))
    probabilities, areas = own.pop("probability").to_numpy(), summaries.relative_areas
    weights = probabilities if method == "bden" else areas / max(areas.max(), INPUT_RULES.den_area)
    seen = Identifiability(model, linear)
    states = pd.DataFrame(
        {"stateId": augmented.states, "probability": probabilities, "area": areas * augmented.sizes}
        | {"visible": model.visible, "group": seen.groups, "relative_area": areas}
        | {"detection_limit": seen.detection_limits, "natural_area": augmented.natural}
    ).join(own.fillna({"conditions": ""}))
    states["status"] = statuses(states, facts)
    finding = judge_inputs(_likeliest_first(states), facts)
    return Answer(summaries, states, weights, seen, _dataset(model, *posterior), facts, finding)


def _likeliest_first(states: pd.DataFrame) -> pd.DataFrame:
    return states.sort_values(["probability", "relative_area"], ascending=False, ignore_index=True)


# The draws of the parameters, the knots and the rest; the linearisation at the best fit; columns
# for the visible states; and the facts.
_Fitted = tuple[
    tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]],
    Linearisation,
    dict[str, np.ndarray],
    InputFacts,
]


def _bden(setup: Setup, facts: InputFacts, context: Context, effort: Effort) -> _Fitted:
    found = run_bden(setup.model, setup.starts, context, effort)
    chains, diagnostics = found.sample.rounds.chains, found.sample.rounds.diagnostics
    is_free = not np.isnan(diagnostics.parameter_ess)
    facts = replace(
        facts,
        converged=found.sample.converged,
        chains=len(chains),
        sweeps=len(chains[0]),
        wanted_ess=effort.effective_samples,
        any_input=float(np.mean(found.n_on > 0)),
        is_full=bool(np.mean(found.n_on == MOST_INPUTS) > INPUT_RULES.likely),
        tether=found.tether,
        parameter_ess=diagnostics.parameter_ess if is_free else None,
        parameter_rhat=min(diagnostics.parameter_rhat, 1e9) if is_free else None,
    )
    draws = (found.parameters, found.knots, found.hyperparameters)
    return draws, found.best.linear, found.columns, facts


def _den(setup: Setup, facts: InputFacts) -> _Fitted:
    fit = fit_den(setup.model.value, setup.starts)
    place, (alpha1, alpha2) = fit.linear.place, fit.alphas
    return (
        (place.parameters[None, None], place.knots[None, None], {}),
        fit.linear,
        {"probability": np.full(len(place.knots), np.nan)},
        replace(facts, alpha1=alpha1, alpha2=alpha2),
    )


def _dataset(
    model: InputModel, parameters: np.ndarray, knots: np.ndarray, others: dict[str, np.ndarray]
) -> xr.Dataset:
    """Inputs at the knots in their states' units, and parameters on the linear scale."""
    augmented, space = model.augmented, Space([model.space.parameters[i] for i in model.parameters])
    dimensions = ("chain", "draw", "state", "condition", "knot")
    values = (
        *map(np.arange, knots.shape[:2]),
        model.states,
        augmented.conditions,
        augmented.spline.knots,
    )
    arrays = {"input": knots * augmented.scales[model.visible, None, None]} | others
    dataset = xr.Dataset(
        {name: (dimensions[: own.ndim], own) for name, own in arrays.items()},
        dict(zip(dimensions, values, strict=True)),
    )
    if len(space):
        linear = (("chain", "draw", "parameterId"), space.linear(parameters))
        dataset = dataset.assign(parameter=linear).assign_coords(parameterId=space.ids)
    return dataset
