"""Cross-validation, hidden inputs and repair in one run, with what to do next."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from petabval.errors import InputError
from petabval.fitting import Search
from petabval.hidden import HiddenInputs
from petabval.hidden.analysis import analyse, plan_inputs
from petabval.hidden.setup import set_up
from petabval.hidden.spline import Knots
from petabval.parallel import Runner
from petabval.problem import ProblemLike, load_rivals
from petabval.repairs import Repair
from petabval.repairs.analysis import Wishes, confirmation_layout, mend
from petabval.report import Page, Section
from petabval.results import Execution, Result, checks_options, execute
from petabval.results.execution import part_record
from petabval.splits import Splitter, StratifiedSplit
from petabval.splits.result import align
from petabval.validation import CrossValidation
from petabval.validation.cross_validate import validate

_PARTS: dict[str, tuple[type[Result], str]] = {
    "cv": (CrossValidation, "Does it predict?"),
    "hidden": (HiddenInputs, "Where is it wrong?"),
    "repair": (Repair, "What mends it?"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Check(Result):
    """Hidden inputs and repair are for the recommended model, and None if it cannot have them."""

    cv: CrossValidation
    hidden: HiddenInputs | None = None
    repair: Repair | None = None

    def parts(self) -> dict[str, Result]:
        return {name: part for name in _PARTS if (part := getattr(self, name)) is not None}

    def main_table(self) -> pd.DataFrame:
        return self.cv.main_table()

    def verdict(self) -> list[str]:
        found = self.hidden.verdict()[:1] if self.hidden else []
        skipped = [
            f"{name.capitalize()} was skipped: {why}" for name, why in self.run["skipped"].items()
        ]
        return [*self._next_step(), *self.cv.verdict(), *found, *skipped]

    def _next_step(self) -> list[str]:
        name = self.cv.recommended
        if self.repair and len(self.repair.repairs):
            action, *evidence = self.repair.verdict()
            place = (
                "The edited problem is in repair/repaired. Ask whether the edit is plausible, and"
                " test it on a new experiment."
            )
            return [f"Next, in {name}: {action[0].lower()}{action[1:]}", *evidence, place]
        if self.repair and (outside := self.repair.run["repair"]["steps"][0]["outside"]):
            return [
                f"Next, look for an influence on {outside['state']} from outside {name}. No single"
                " reaction explains the misfit."
            ]
        if self.hidden and len(self.hidden.found):
            state, measure = (
                self.hidden.label(table["stateId"].iloc[0])
                for table in (self.hidden.found, self.hidden.suggestions)
            )
            return [
                f"Next, look at what acts on {state} in {name}. No single edit mends it; a time"
                f" course of {measure} would say most."
            ]
        return {
            "predicts": [
                f"Next, use {name} as it is: it predicts held-out data, and no flaw was found."
            ],
            "poor": [
                f"Next, check the noise model and the data of {name}, or add experiments. It"
                " predicts poorly, but no flaw in its network was found."
            ],
            "undecided": [
                f"Next, add experiments or starts: these data leave open whether {name} predicts,"
                " and no flaw was found."
            ],
        }[self.cv.ranking.set_index("model")["adequacy"][name]]

    def page(self) -> Page:
        pages = {name: part.page() for name, part in self.parts().items()}
        sections = [
            s
            for name, page in pages.items()
            for s in (Section(_PARTS[name][1], page.verdict, major=True), *page.sections)
        ]
        trust = list(dict.fromkeys(sentence for page in pages.values() for sentence in page.trust))
        methods = " ".join(
            page.methods.removesuffix(self.software()).strip() for page in pages.values()
        )
        return Page(
            f"Check of {self.cv.recommended}",
            self.verdict(),
            trust,
            sections,
            f"{methods} {self.software()}",
        )

    @classmethod
    def read_others(cls, directory: Path, record: dict[str, Any]) -> dict[str, Any]:
        return {
            name: kind.read(directory / name)
            for name, (kind, _) in _PARTS.items()
            if name not in record["skipped"]
        }


@checks_options
def check(
    problems: ProblemLike,
    splitter: Splitter | None = None,
    *,
    states: Sequence[str] | None = None,
    knots: Knots = None,
    candidates: Sequence[str] = (),
    forbid: Sequence[str] = (),
    only_candidates: bool = False,
    max_edits: int = 1,
    starts: int | None = None,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> Check:
    """Cross-validate the models, then diagnose and repair the recommended one."""
    rivals = align(load_rivals(problems))
    wishes = Wishes(candidates, forbid, only_candidates, max_edits)
    chosen = splitter or StratifiedSplit(seed=seed)
    layout = chosen.layout(rivals[0])
    for rival in rivals:  # what the user asked for by name must be possible
        if states is not None or knots is not None:
            plan_inputs(rival, states, knots)
        if wishes != Wishes():
            wishes.edits(rival)
    options = asdict(wishes) | {
        "splitter": chosen,
        "states": states,
        "knots": knots,
        "starts": starts,
        "seed": seed,
    }

    def compute(runner: Runner, record: dict[str, Any]) -> Check:
        search, record["skipped"] = Search(starts), {}
        with runner.share(1 / 3):
            cv = validate(rivals, layout, search, seed, runner, part_record(record, "cv"))
        problem, known = cv.models[cv.recommended], cv.full_fit(cv.recommended)

        def hidden(own: dict[str, Any]) -> Result:
            setup = set_up(
                problem, *plan_inputs(problem, states, knots), search, seed, runner, known
            )
            return analyse(problem, setup, "bden", seed, runner, own)

        steps: dict[str, Callable[[dict[str, Any]], Result]] = {
            "repair": lambda own: mend(
                problem, wishes, confirmation_layout(chosen, problem), search, seed, runner, own
            ),
            "hidden": hidden,
        }
        parts: dict[str, Any] = {}
        for name, step in steps.items():
            try:
                with runner.share(1 / 2 if name == "repair" else 1):
                    parts[name] = step(part_record(record, name))
            except InputError as error:
                record["skipped"][name] = str(error)
        return Check(record, {}, cv, **parts)

    return execute(Check, "check", rivals, options, execution, compute)
