"""Cross-validation, repair and hidden inputs in one run, and what their findings add up to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TypeVar

from petabval.errors import InputError, ModelError
from petabval.findings import Finding, Question, Reason, Status
from petabval.hidden import Inputs, Knots, find_inputs
from petabval.repairs import EditOptions, Repairs, mend
from petabval.runtime import Context
from petabval.splits import Layout
from petabval.validation import Validation

T = TypeVar("T")


def diagnose(
    validation: Validation,
    layout: Layout,
    states: Sequence[str] | None,
    knots: Knots,
    options: EditOptions,
    context: Context,
) -> Iterator[tuple[str, Repairs | Inputs | Finding]]:
    """Each diagnosis of the recommended model as it ends, or the finding that it has none.

    Both start from the cross-validation's fit to all the data. Inputs are sought in what the dull
    edits leave, or a slip in the data would be taken for biology.
    """
    problem = validation.models[validation.leading]
    estimate = validation.estimate(problem.name)

    def repair() -> Repairs:
        with context.share(1 / 2):
            return mend(problem, options, layout, context, estimate)

    def hidden() -> Inputs:
        if isinstance(repairs, Repairs) and (edits := repairs.dull_edits):
            if len(edits) == len(repairs.applied):
                mended = repairs.problems["repaired"]
                fit = replace(estimate, values={p.id: p.nominal for p in mended.design.estimated})
                return find_inputs(mended, states, knots, "bden", context, fit, edits)
            if explained := repairs.problems.get("explained"):
                return find_inputs(explained, states, knots, "bden", context, None, edits)
        return find_inputs(problem, states, knots, "bden", context, estimate)

    yield "repair", (repairs := _attempt(Question.EDIT, repair))
    yield "hidden", _attempt(Question.INPUT, hidden)


def _attempt(question: Question, method: Callable[[], T]) -> T | Finding:
    try:
        return method()
    except InputError as error:
        reason = Reason.FAILED if isinstance(error, ModelError) else Reason.SKIPPED
        return Finding(question, Status.UNDECIDED, reason, error=str(error))


class Action(Enum):
    EDIT = auto()
    LOOK_OUTSIDE = auto()
    LOOK_AT_STATE = auto()
    FINISH = auto()  # what was left undecided, other than by the data
    CHECK_DATA = auto()
    ADD_DATA = auto()
    USE = auto()


@dataclass(frozen=True)
class Diagnosis:
    """The leading finding of each stage, on the recommended model."""

    misfit: Finding
    repair: Finding
    hidden: Finding

    @property
    def unfinished(self) -> list[Finding]:
        """Those that another run could decide, with no new data."""
        open_to_data = (
            Reason.TOO_FEW_DATA,
            Reason.UNDETERMINED,
            Reason.MISSED_PREDICTIONS,
            Reason.WEAK_EVIDENCE,
        )
        findings = (self.misfit, self.repair, self.hidden)
        return [f for f in findings if f.is_undecided and f.reason not in open_to_data]

    @property
    def action(self) -> Action:
        if self.repair.is_found:
            is_outside = self.repair.question is Question.OUTSIDE
            return Action.LOOK_OUTSIDE if is_outside else Action.EDIT
        if self.hidden.is_found:
            return Action.LOOK_AT_STATE
        if self.unfinished:
            return Action.FINISH
        if self.misfit.is_undecided:
            return Action.ADD_DATA
        return Action.CHECK_DATA if self.misfit.is_found else Action.USE


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Checked:
    """A stage that was skipped, or failed, is None. Its finding in `skipped` says why."""

    cv: Validation
    hidden: Inputs | None
    repair: Repairs | None
    skipped: dict[str, Finding]

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(
            self.cv.finding(Question.MISFIT, self.cv.leading),
            self.repair.findings[0] if self.repair else self.skipped["repair"],
            self.hidden.findings[0] if self.hidden else self.skipped["hidden"],
        )

    @property
    def findings(self) -> list[Finding]:
        return list(vars(self.diagnosis).values())
