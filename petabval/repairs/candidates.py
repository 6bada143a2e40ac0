"""The edits that are tried, and what each must gain to be believed."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from petabval.errors import InputError
from petabval.problem import Problem
from petabval.repairs.edits import KINDS, Edit
from petabval.repairs.network import Network
from petabval.repairs.notation import parse_edit
from petabval.repairs.rules import REPAIR_RULES

MAX_STATES = 100


@dataclass(frozen=True)
class EditOptions:
    candidates: Sequence[str] = ()
    forbid: Sequence[str] = ()  # edits, kinds of edit, or ids
    only_candidates: bool = False
    max_edits: int = 3

    def __post_init__(self) -> None:
        if isinstance(self.candidates, str) or isinstance(self.forbid, str):
            raise InputError("Give candidates and forbidden edits as lists of texts.")

    def checked(self, problem: Problem) -> "EditOptions":
        """With each edit spelt as its `str` is. Refuses, before any compile, what cannot run."""
        if (size := len(problem.system.states)) > MAX_STATES:
            raise InputError(
                f"{problem.name} has {size} states, and the limit for repair is {MAX_STATES}."
                " Repair a submodel."
            )
        network = Network(problem)
        words = {*KINDS, *network.ids}
        given = [str(parse_edit(text, network)) for text in self.candidates]
        banned = [
            t.strip() if t.strip() in words else str(parse_edit(t, network)) for t in self.forbid
        ]
        options = replace(self, candidates=given, forbid=banned)
        if not Candidates(problem, options).has_any:
            raise InputError("No candidate edit is left to try. Give some, or forbid fewer.")
        return options

    def after(self, made: Edit, before: Network, after: Network) -> "EditOptions":
        """For the edited model, whose rate rules have their terms numbered anew."""

        def renamed(text: str) -> list[str]:
            for name in re.findall(r"\w+", text):
                if (old := before.processes.get(name)) and old.is_term:
                    alike = [k for k, new in after.processes.items() if new.change == old.change]
                    return [re.sub(rf"\b{name}\b", new, text) for new in alike]
            return [text]

        given = [own for text in self.candidates if text != str(made) for own in renamed(text)]
        banned = [own for text in self.forbid for own in renamed(text)]
        return replace(self, candidates=given, forbid=banned)


@dataclass(frozen=True, eq=False)
class Candidates:
    problem: Problem
    options: EditOptions  # which have been checked

    @cached_property
    def network(self) -> Network:
        return Network(self.problem)

    @cached_property
    def given(self) -> list[Edit]:
        """Without those that name what an earlier edit has taken away."""
        edits = []
        for text in self.options.candidates:
            try:
                edits.append(parse_edit(text, self.network))
            except InputError:
                continue
        return list(filter(self._is_allowed, dict.fromkeys(edits)))

    @cached_property
    def edits(self) -> list[Edit]:
        """The given ones first."""
        return list(dict.fromkeys([*self.given, *filter(self._is_allowed, self._proposed())]))

    @property
    def has_any(self) -> bool:
        return bool(self.given) or any(map(self._is_allowed, self._proposed()))

    def _proposed(self) -> Iterator[Edit]:
        for kind in () if self.options.only_candidates else KINDS.values():
            yield from kind.propose(self.network)

    def _is_allowed(self, edit: Edit) -> bool:
        banned = set(self.options.forbid)
        return not banned or banned.isdisjoint({edit.kind, str(edit), *edit.ids(self.network)})

    def family(self, edit: Edit) -> str:
        return "given" if edit in self.given else edit.family(self.network)

    @cached_property
    def _sizes(self) -> Counter[str]:
        return Counter(map(self.family, self.edits))

    def is_plausible(self, edit: Edit) -> bool:
        return edit in self.given or edit.is_plausible(self.network)

    def price(self, edit: Edit) -> float:
        """In BIC: twice the log of the odds against it, before the data."""
        rules, size = REPAIR_RULES, max(self._sizes[self.family(edit)], 1)
        is_plain = edit.is_dull or edit.kind == "remove" or edit in self.given
        base = rules.dull if is_plain else rules.interesting
        odd = 0 if self.is_plausible(edit) else rules.implausible
        return base + odd + 2 * edit.picks * math.log(size)
