"""Find hidden inputs: fit the model, augment it, and sample or fit the inputs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from petabval.errors import InputError, ModelError, listing
from petabval.findings import Finding
from petabval.fitting import Estimate
from petabval.hidden.augment import eligible_states, require_tractable
from petabval.hidden.den import fit_den
from petabval.hidden.identifiability import identifiability
from petabval.hidden.modes import Mode, find_modes
from petabval.hidden.outcome import InputFacts, Inputs, judge_inputs
from petabval.hidden.posterior import InputModel
from petabval.hidden.rules import INPUT_RULES
from petabval.hidden.sampler import Draws, Effort, sample
from petabval.hidden.setup import Setup, set_up
from petabval.hidden.spline import Knots, Spline
from petabval.hidden.summaries import Summaries, slab_probabilities
from petabval.problem import Problem
from petabval.runtime import Context
from petabval.simulate import SimulationError, Space


@dataclass(frozen=True)
class InputSearch:
    """A model with inputs, and the likely sets of states. A repair can use these too."""

    problem: Problem
    setup: Setup
    modes: list[Mode]
    cut_short: bool


def plan_inputs(
    problem: Problem, states: Sequence[str] | None, knots: Knots
) -> tuple[Spline, list[str]]:
    """Refuses, before any compile, a problem that cannot take inputs."""
    spline, chosen = Spline.for_problem(problem, knots), eligible_states(problem, states)
    require_tractable(problem, chosen, spline)
    return spline, chosen


def search_inputs(
    problem: Problem,
    states: Sequence[str] | None,
    knots: Knots,
    context: Context,
    known: Estimate | None = None,
    width: int | None = None,
) -> InputSearch:
    """`width` is how many sets of states are fitted at a time. With 0 there is no search."""
    spline, chosen = plan_inputs(problem, states, knots)
    width, modes = Effort().width if width is None else width, []
    with _naming(problem), context.share() as whole:
        setup = set_up(problem, spline, chosen, context, known)
        if not setup.model.value.states:
            raise InputError(
                f"No observable depends on {listing(chosen)}, so the data say nothing of inputs"
                " there."
            )
        if width:
            with context.share(1 / 2):
                plan = find_modes(setup.model, setup.starts, width)
                modes = context.run("Searching for inputs", plan, 3 * width)
    return InputSearch(problem, setup, modes, whole.was_cut_short)


@contextmanager
def _naming(problem: Problem) -> Iterator[None]:
    try:
        yield
    except SimulationError as error:
        raise ModelError(
            f"{problem.name} is too unstable near its best fit to take inputs: {error}."
        ) from None


@dataclass(frozen=True)
class Answer:
    """That of BDEN or DEN, with its finding."""

    summaries: Summaries
    states: pd.DataFrame  # in the model's order
    weights: np.ndarray  # of each state's input, from 0 to 1
    suggestions: pd.DataFrame
    posterior: xr.Dataset
    facts: InputFacts
    finding: Finding


def infer(
    search: InputSearch, method: str, context: Context, effort: Effort | None = None
) -> Answer:
    model = search.setup.model.value
    facts = InputFacts(
        method=method,
        knots=len(model.augmented.spline.knots),
        fit_converged=search.setup.estimate.converged,
        estimates=search.setup.estimate.values,
        at_bound=search.setup.estimate.at_bound,
        cut_short=search.cut_short,
    )
    with context.share() as share:
        if method == "bden":
            fitted = _bden(search, facts, context, effort or Effort())
        else:
            fitted = _den(search.setup, facts)
    summaries, best, columns, posterior, facts = fitted
    facts = replace(facts, cut_short=facts.cut_short or share.was_cut_short)
    probabilities, areas = columns.pop("probability"), summaries.relative_areas
    weights = probabilities if method == "bden" else areas / max(areas.max(), INPUT_RULES.den_area)
    seen, augmented = identifiability(model, best, weights), model.augmented
    states = pd.DataFrame(
        {"stateId": augmented.states, "probability": probabilities, "area": areas * augmented.sizes}
        | {"visible": model.visible, "group": seen.groups, "relative_area": areas}
        | {"detection_limit": seen.detection_limits, **columns}
    )
    finding = judge_inputs(_likeliest_first(states), facts)
    return Answer(summaries, states, weights, seen.suggestions, posterior, facts, finding)


def _likeliest_first(states: pd.DataFrame) -> pd.DataFrame:
    return states.sort_values(["probability", "relative_area"], ascending=False, ignore_index=True)


def analyse(search: InputSearch, method: str, context: Context) -> Inputs:
    problem, before = search.problem, search.setup.starts[0]
    with _naming(problem):
        answer = infer(search, method, context)
        summaries, simulated = answer.summaries, answer.summaries.simulate()
        return Inputs(
            problems={"original": problem, "augmented": summaries.model.augmented.problem},
            states=_likeliest_first(answer.states),
            inputs=summaries.inputs(),
            interactions=summaries.interactions(simulated, answer.weights, problem.system),
            fit=summaries.fit(simulated, before),
            trajectories=summaries.trajectories(simulated, before),
            suggestions=answer.suggestions,
            posterior=answer.posterior,
            facts=answer.facts,
            findings=[answer.finding],
        )


# The draws, the best point, columns for the table of states, the posterior, and the facts.
Fitted = tuple[Summaries, np.ndarray, dict[str, np.ndarray], xr.Dataset, InputFacts]


def _bden(search: InputSearch, facts: InputFacts, context: Context, effort: Effort) -> Fitted:
    model = search.setup.model.value
    plan = sample(search.setup.model, search.modes, effort, context.seed)
    draws, diagnostics = context.run("Sampling", plan, 10 * effort.chains)
    facts = replace(
        facts,
        converged=diagnostics.converged,
        chains=len(draws.active),
        sweeps=diagnostics.sweeps,
        wanted_ess=effort.effective_samples,
        any_input=float(draws.active.any(axis=2).mean()),
    )
    summaries = summarise(model, draws)
    columns = {
        "probability": draws.active.mean(axis=(0, 1)),
        "probability_narrow": slab_probabilities(model, draws, 1 / INPUT_RULES.slab_factor),
        "probability_wide": slab_probabilities(model, draws, INPUT_RULES.slab_factor),
        "probability_error": diagnostics.error,
        "ess": diagnostics.ess,
        "rhat": diagnostics.rhat,
    }
    posterior = _dataset(model, draws.parameters, draws.knots)
    by_state = ("chain", "draw", "state")
    posterior = posterior.assign(
        active=(by_state, draws.active.astype("int8")), tau2=(by_state, draws.tau2),
        lambda1=(by_state, draws.lambda1), lambda2=(("chain", "draw"), draws.lambda2),
    )  # fmt: skip
    columns = {name: summaries.per_state(values) for name, values in columns.items()}
    return summaries, search.modes[0].anchor.x, columns, posterior, facts


def summarise(model: InputModel, draws: Draws) -> Summaries:
    return Summaries(model, np.concatenate(draws.parameters), np.concatenate(draws.knots))


def _den(setup: Setup, facts: InputFacts) -> Fitted:
    model = setup.model.value
    fit = fit_den(model, setup.starts)
    parameters, knots = fit.x[model.parameters][None], fit.x[model.knots][None]
    return (
        Summaries(model, parameters, knots),
        fit.x,
        {"probability": np.full(len(model.visible), np.nan)},
        _dataset(model, parameters[None], knots[None]),
        replace(facts, alpha1=fit.alpha1, alpha2=fit.alpha2),
    )


def _dataset(model: InputModel, parameters: np.ndarray, knots: np.ndarray) -> xr.Dataset:
    """Inputs at the knots in their states' units, and parameters on the linear scale."""
    augmented, space = model.augmented, Space([model.space.parameters[i] for i in model.parameters])
    coordinates = {
        "chain": np.arange(len(knots)),
        "draw": np.arange(knots.shape[1]),
        "state": model.states,
    }
    coordinates |= {"condition": augmented.conditions, "knot": augmented.spline.knots}
    inputs = knots * augmented.scales[model.visible, None, None]
    dataset = xr.Dataset(
        {"input": (("chain", "draw", "state", "condition", "knot"), inputs)}, coordinates
    )
    if len(space):
        dataset = dataset.assign(
            parameter=(("chain", "draw", "parameterId"), space.linear(parameters))
        )
        dataset = dataset.assign_coords(parameterId=space.ids)
    return dataset
