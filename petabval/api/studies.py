"""The analyses of simulated data, where the answer is known."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Unpack

import numpy as np

from petabval.api.execution import Execution, Run, execute
from petabval.problem import ProblemLike, align, load_rivals
from petabval.results import CvStudy, HiddenStudy, RepairStudy
from petabval.runtime import checks_options
from petabval.studies import (
    CASES,
    NOISES,
    PlantedCases,
    Planting,
    SchemeCases,
    compare_schemes,
    holdout_rows,
    load_subjects,
    plant_flaws,
    plant_inputs,
    require_interactions,
    require_noise,
    require_nominal,
    require_states,
)


@checks_options
def study_cv(
    true: ProblemLike,
    *rivals: ProblemLike,
    realisations: int = 100,
    noise: float = 0.1,
    holdouts: Sequence[str] | None = None,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> CvStudy:
    """Could this design tell the models apart? Try stratified folds beside hold-out schemes.

    Parameters
    ----------
    true, *rivals
        Data are simulated from the first, at its nominal values.
    realisations
        How many data sets.
    noise
        As a share of each value.
    holdouts
        A query for the test conditions of each hold-out scheme. By default these follow from the
        design.
    seed, **execution
        As for `cross_validate`.

    Returns
    -------
    Study

    Examples
    --------
    >>> pv.study_cv("jakstat/cycling", "jakstat/nominal", realisations=20).summary
    """
    require_noise(noise)
    problems = align(load_rivals([true, *rivals] if rivals else true))
    require_nominal(problems[0])
    schemes = holdout_rows(problems[0], holdouts)

    def compute(run: Run) -> SchemeCases:
        return compare_schemes(problems, schemes, realisations, noise, run.context)

    options = {"realisations": realisations, "noise": noise, "holdouts": holdouts, "seed": seed}
    return execute(CvStudy, problems, options, execution, compute)


@checks_options
def study_hidden(
    problem: ProblemLike,
    *,
    noise: float | Sequence[float] = NOISES,
    cases: int = CASES,
    inputs: int = 1,
    parameter_error: float = 0.0,
    estimate: bool = False,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> HiddenStudy:
    """Could this design detect a hidden input? Plant some, and see.

    Parameters
    ----------
    problem
        A path, a bundled name or a petab problem. Those of a list take turns.
    noise
        One level or several, as shares of each series' mean.
    cases
        With an input, at each level. There are 40 % as many again without one.
    inputs
        How many are planted at once.
    parameter_error
        The relative error in the analysed model's parameters.
    estimate
        Estimate them and the noise, instead of holding them.
    seed, **execution
        As for `cross_validate`.

    Returns
    -------
    Study

    Examples
    --------
    >>> pv.study_hidden("motifs/chain", noise=0.05, cases=10).summary
    """
    levels = np.atleast_1d(noise).tolist()
    planting = Planting(levels, cases, inputs, parameter_error, estimate, seed)
    problems = load_subjects(problem)
    require_states(problems, inputs)

    def compute(run: Run) -> PlantedCases:
        return plant_inputs(problems, planting, run.context)

    return execute(HiddenStudy, problems, asdict(planting), execution, compute)


@checks_options
def study_repair(
    problem: ProblemLike,
    *,
    noise: float | Sequence[float] = NOISES,
    cases: int = CASES,
    inputs: int = 1,
    parameter_error: float = 0.0,
    estimate: bool = False,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> RepairStudy:
    """Could this design name a missing or wrong interaction? Plant some, and see.

    Parameters
    ----------
    cases
        Of each kind, missing and wrong, at each level of noise.
    problem, noise, inputs, parameter_error, estimate, seed, **execution
        As for `study_hidden`.

    Returns
    -------
    Study

    Examples
    --------
    >>> pv.study_repair("motifs/chain", noise=0.05, cases=5).summary
    """
    levels = np.atleast_1d(noise).tolist()
    planting = Planting(levels, cases, inputs, parameter_error, estimate, seed)
    problems = load_subjects(problem)
    require_interactions(problems, inputs)

    def compute(run: Run) -> PlantedCases:
        return plant_flaws(problems, planting, run.context)

    return execute(RepairStudy, problems, asdict(planting), execution, compute)
