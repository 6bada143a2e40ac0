"""Read an edit as a user writes it."""

import re

from petabval.errors import InputError, listing
from petabval.problem import to_formula
from petabval.repairs.edits import KINDS, Activate, Add, Edit, Given, GivenReaction, Inhibit, Remove
from petabval.repairs.network import Network

MAX_ORDER = 3
_SYNTAX = (
    'Write an edit as "A + 2 B -> C", "A -> B by M", "A -> New; k * A", "R: Vmax * A / (Km + A)",'
    ' "remove R", "remove M from R", "activate R by M", "inhibit R by M", or as in the column'
    " `candidate` of candidates.tsv."
)


def parse_edit(text: str, network: Network) -> Edit:
    def known(name: str, among: list[str], what: str) -> str:
        if name not in among:
            raise InputError(
                f"In the edit {text!r}, {name} is none of the model's {what}: {listing(among, 20)}."
            )
        return name

    reactions, acting = list(network.processes), network.states + network.stimuli
    if ";" in text or re.match(r"\s*\w+\s*:", text):
        return _given(text, network)
    match text.replace("->", " -> ").split():
        case words if words.count("->") == 1:
            by = known(words[-1], acting, "states or stimuli") if words[-2:-1] == ["by"] else ""
            scheme = " ".join(words[: -2 if by else None]).removeprefix("add ")
            first, second = (_side(part, text) for part in scheme.split("->"))
            for state in [*first, *second]:
                known(state, network.states, "states (a new one needs a rate, after a semicolon)")
            edit = Add.of(first, second, by)
            if edit.net and len(edit.factors) <= MAX_ORDER:
                return edit
            raise InputError(
                f"The edit {text!r} must change a state, and have at most {MAX_ORDER} factors in"
                " its rate."
            )
        case ["remove", process]:
            return Remove(known(process, reactions, "reactions"))
        case ["remove", state, "from", process]:
            modifiers = network.modifiers(network.processes[known(process, reactions, "reactions")])
            return Remove(process, known(state, modifiers, f"modifiers of {process}"))
        case ["activate" | "inhibit" as verb, process, "by", name]:
            kind = Activate if verb == "activate" else Inhibit
            return kind(
                known(process, reactions, "reactions"), known(name, acting, "states or stimuli")
            )
        case [verb, *_] as words if verb in KINDS.keys() - {"add", "remove", "activate", "inhibit"}:
            edits = {" ".join(str(edit).split()): edit for edit in KINDS[verb].propose(network)}
            return edits[known(" ".join(words), list(edits), f"edits of the kind {verb}")]
    raise InputError(f"The edit {text!r} cannot be read. {_SYNTAX}")


def _side(part: str, text: str) -> dict[str, float]:
    amounts: dict[str, float] = {}
    for term in part.split("+") if part.strip() else ():
        if not (match := re.fullmatch(r"\s*([1-9]\d?)?\s*\*?\s*([A-Za-z_]\w*)\s*", term, re.ASCII)):
            raise InputError(f"The edit {text!r} cannot be read. {_SYNTAX}")
        amounts[match[2]] = amounts.get(match[2], 0) + int(match[1] or 1)
    return amounts


def _given(text: str, network: Network) -> Given:
    """Reactions with their rates, or new rates of the model's own, joined by "and"."""
    reactions = [_reaction(part, text, network) for part in re.split(r"\s+and\s+", text)]
    changed = list(dict.fromkeys(state for own in reactions for state, _ in own.change))
    old = [state for state in changed if state in network.states] or network.states
    new = [state for state in changed if state not in network.states]
    if taken := [name for name in new if name in network.problem.system.ids | network.problem.ids]:
        raise InputError(f"In the edit {text!r}, {listing(taken)} is no state that can be changed.")
    return Given(old[0], " ".join(text.split()), tuple(reactions), tuple((k, old[0]) for k in new))


def _reaction(part: str, text: str, network: Network) -> GivenReaction:
    head, *formula = (piece.strip() for piece in re.split("[;:]", part, maxsplit=1))
    if not formula or not (head in network.processes or head.count("->") == 1):
        raise InputError(f"The edit {text!r} cannot be read. {_SYNTAX}")
    try:
        rate = to_formula(formula[0])
    except ValueError as error:
        raise InputError(f"In the edit {text!r}, the rate {error}.") from None
    if head in network.processes:
        return GivenReaction(tuple(network.processes[head].change.items()), rate, head)
    first, second = (_side(side, text) for side in head.split("->"))
    if not (net := Add.of(first, second).net):
        raise InputError(f"The edit {text!r} must change a state.")
    return GivenReaction(tuple(net.items()), rate)
