"""Cross-validate rival models: fit each fold, predict what it held out, compare."""

from collections.abc import Sequence
from typing import Any, Unpack

from petabval.errors import InputError, require_at_least
from petabval.fitting import Search, prepare
from petabval.fitting.multistart import require_success
from petabval.parallel import Runner
from petabval.problem import Problem, ProblemLike, load_rivals
from petabval.results import Execution, checks_options, execute
from petabval.splits import Layout, LeaveOneConditionOut, Splitter, StratifiedSplit
from petabval.splits.result import align, split_fields
from petabval.validation import tables
from petabval.validation.folds import approximate_folds, run_folds
from petabval.validation.model_space import ModelSpace, is_model_space
from petabval.validation.result import CrossValidation
from petabval.validation.scoring import Scoring


@checks_options
def cross_validate(
    problems: ProblemLike,
    splitter: Splitter | None = None,
    *,
    seed: int = 0,
    starts: int | None = None,
    approximate: bool = False,
    optimizer: Any = None,
    engine: Any = None,
    **execution: Unpack[Execution],
) -> CrossValidation:
    """Tell whether models predict experiments that they were not fitted to, and which does best.

    `problems` is one problem, a list, a mapping from names, or a PEtab Select file. `optimizer`
    and `engine` are pyPESTO's. With `approximate`, each fold is a step from one fit to all data.
    """
    require_at_least(1, starts=starts)
    space = ModelSpace.read(problems) if is_model_space(problems) else None
    rivals = [space.largest] if space else align(load_rivals(problems))
    chosen = splitter or (LeaveOneConditionOut() if approximate else StratifiedSplit(seed=seed))
    if not isinstance(chosen, Splitter):
        raise InputError(
            f"The second argument is a splitter, not {type(chosen).__name__}. Give rivals as one"
            " list."
        )
    layout = chosen.layout(rivals[0])
    if engine is not None:
        from petabval.fitting.pypesto_bridge import EngineExecutor  # pyPESTO is slow to import

        execution["executor"] = EngineExecutor(engine)
    options = {"splitter": chosen, "seed": seed, "starts": starts, "approximate": approximate}
    options |= {"optimizer": optimizer and repr(optimizer), "model_space": space and space.digest}

    def compute(runner: Runner, record: dict[str, Any]) -> CrossValidation:
        search = Search(starts, optimizer)
        with runner.share(1 / 2):
            models = space.rivals(search, seed, runner) if space else rivals
        return validate(models, layout, search, seed, runner, record, approximate=approximate)

    return execute(CrossValidation, "cv", rivals, options, execution, compute)


def validate(
    problems: Sequence[Problem],
    layout: Layout,
    search: Search,
    seed: int,
    runner: Runner,
    record: dict[str, Any],
    *,
    approximate: bool = False,
) -> CrossValidation:
    for note in layout.notes:
        runner.say(note)
    simulators = prepare(problems, runner)
    outcomes = (approximate_folds if approximate else run_folds)(
        simulators, layout.folds, search, seed, runner
    )
    require_success(
        {p.name: [fold.fit for fold in o.folds] for p, o in zip(problems, outcomes, strict=True)}
    )
    scoring = Scoring(problems, layout.folds, outcomes)
    ranking, checks, over_units = scoring.ranking()
    record |= {"approximate": approximate, "tested_over_experiments": over_units}
    return CrossValidation(
        **split_fields(problems, layout, record),
        ranking=ranking,
        scores=tables.fold_scores(scoring),
        predictions=tables.predictions(scoring),
        separation=tables.separation(scoring),
        estimates=tables.estimates(scoring),
        adequacy=checks,
        starts=tables.starts(scoring),
    )
