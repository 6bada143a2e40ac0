"""Find hidden inputs: fit the model, augment it, and sample or fit the inputs."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from petabval.errors import InputError, listing, require_at_least
from petabval.fitting import Search
from petabval.hidden.augment import eligible_states, require_tractable
from petabval.hidden.den import fit_den
from petabval.hidden.identifiability import identifiability
from petabval.hidden.modes import find_modes
from petabval.hidden.posterior import InputModel
from petabval.hidden.result import HiddenInputs
from petabval.hidden.sampler import Draws, Effort, sample
from petabval.hidden.setup import Setup, set_up
from petabval.hidden.spline import Knots, Spline
from petabval.hidden.summaries import Summaries, slab_probabilities
from petabval.parallel import Runner
from petabval.problem import Problem, ProblemLike, load_problem
from petabval.results import Execution, checks_options, execute
from petabval.simulate import SimulationError
from petabval.simulate.space import Space

_SLAB_FACTOR = 3.0


@checks_options
def find_hidden_inputs(
    problem: ProblemLike,
    *,
    method: str = "bden",
    states: Sequence[str] | None = None,
    knots: Knots = None,
    starts: int | None = None,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> HiddenInputs:
    """For each state, how likely it is that something the model lacks acts on it, and how.

    `states` restricts the search. `knots` is their number, or their times. `method` is "bden",
    or "den" for a quick penalised fit that has no probabilities.
    """
    if method not in ("bden", "den"):
        raise InputError(f"The method is {method!r}, but must be 'bden' or 'den'.")
    require_at_least(1, starts=starts)
    loaded = load_problem(problem)
    spline, chosen = plan_inputs(loaded, states, knots)
    options = {
        "method": method,
        "states": chosen,
        "knots": spline.knots.tolist(),
        "starts": starts,
        "seed": seed,
    }

    def compute(runner: Runner, record: dict[str, Any]) -> HiddenInputs:
        setup = set_up(loaded, spline, chosen, Search(starts), seed, runner)
        return analyse(loaded, setup, method, seed, runner, record)

    return execute(HiddenInputs, "hidden", [loaded], options, execution, compute)


def plan_inputs(
    problem: Problem, states: Sequence[str] | None, knots: Knots
) -> tuple[Spline, list[str]]:
    """Refuses, before any compile, a problem that cannot take inputs."""
    spline, chosen = Spline.for_problem(problem, knots), eligible_states(problem, states)
    require_tractable(problem, chosen, spline)
    return spline, chosen


def analyse(
    problem: Problem, setup: Setup, method: str, seed: int, runner: Runner, record: dict[str, Any]
) -> HiddenInputs:
    model, before = setup.model.value, setup.starts[0]
    if not model.states:
        raise InputError(
            f"No observable depends on {listing(model.augmented.states)}, so the data say nothing"
            " of inputs there."
        )
    facts: dict[str, Any] = {
        "method": method,
        "fit_converged": setup.fit.converged,
        "knots": len(model.augmented.spline.knots),
    }
    try:
        summaries, best, columns, posterior = (_bden if method == "bden" else _den)(
            setup, seed, runner, facts
        )
        probabilities = columns.pop("probability")
        areas = summaries.relative_areas
        weights = probabilities if method == "bden" else areas / max(areas.max(), 0.05)
        seen, simulated = identifiability(model, best, weights), summaries.simulate()
    except SimulationError as error:
        raise InputError(
            f"{problem.name} is too unstable near its best fit to take inputs: {error}."
        ) from None
    augmented, record["hidden"] = model.augmented, facts
    table = pd.DataFrame(
        {"stateId": augmented.states, "probability": probabilities, "area": areas * augmented.sizes}
        | {"visible": model.visible, "group": seen.groups, "relative_area": areas}
        | {"detection_limit": seen.detection_limits, **columns}
    )
    return HiddenInputs(
        run=record,
        problems={"original": problem, "augmented": augmented.problem},
        states=table.sort_values(
            ["probability", "relative_area"], ascending=False, ignore_index=True
        ),
        inputs=summaries.inputs(),
        interactions=summaries.interactions(simulated, weights, problem.system),
        fit=summaries.fit(simulated, before),
        trajectories=summaries.trajectories(simulated, before),
        suggestions=seen.suggestions,
        posterior=posterior,
    )


Outcome = tuple[Summaries, np.ndarray, dict[str, np.ndarray], xr.Dataset]


def _bden(setup: Setup, seed: int, runner: Runner, facts: dict[str, Any]) -> Outcome:
    model, effort = setup.model.value, Effort()
    with runner.share(1 / 2):
        plan = find_modes(setup.model, setup.starts, effort.width, runner.deadline)
        modes = runner.run("Searching for inputs", plan, 3 * effort.width)
    draws, diagnostics = runner.run(
        "Sampling", sample(setup.model, modes, effort, seed, runner.deadline), 10 * effort.chains
    )
    facts |= {
        "converged": diagnostics.converged,
        "sweeps": diagnostics.sweeps,
        "chains": len(draws.active),
    }
    facts |= {
        "any_input": float(draws.active.any(axis=2).mean()),
        "wanted_ess": effort.effective_samples,
    }
    summaries = summarise(model, draws)
    columns = {
        "probability": draws.active.mean(axis=(0, 1)),
        "probability_narrow": slab_probabilities(model, draws, 1 / _SLAB_FACTOR),
        "probability_wide": slab_probabilities(model, draws, _SLAB_FACTOR),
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
    return (
        summaries,
        modes[0].anchor.x,
        {k: summaries.per_state(v) for k, v in columns.items()},
        posterior,
    )


def summarise(model: InputModel, draws: Draws) -> Summaries:
    return Summaries(model, np.concatenate(draws.parameters), np.concatenate(draws.knots))


def _den(setup: Setup, seed: int, runner: Runner, facts: dict[str, Any]) -> Outcome:
    model = setup.model.value
    fit = fit_den(model, setup.starts, runner.deadline)
    facts |= {"alpha1": fit.alpha1, "alpha2": fit.alpha2}
    parameters, knots = fit.x[model.parameters][None], fit.x[model.knots][None]
    columns = {"probability": np.full(len(model.visible), np.nan)}
    return (
        Summaries(model, parameters, knots),
        fit.x,
        columns,
        _dataset(model, parameters[None], knots[None]),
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
