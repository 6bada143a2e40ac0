"""The edits that are tried, each with how elaborate it is."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from petabval.repairs.edits import Edit, Side, parse_edit
from petabval.repairs.network import Network

KINDS = ("add", "remove", "activate", "inhibit")
# In a larger model, reactions among three states are tried only where they conserve its totals.
_EVERY_TRIPLE_UP_TO = 15


def generate(network: Network) -> dict[Edit, int]:
    """Level 0 is a removal, source, loss or conversion, 1 a regulation or binding, 2 the rest."""
    levels: dict[Edit, int] = {}
    for edit, level in (*_on_processes(network), *_additions(network)):
        levels.setdefault(edit, level)
    return levels


def _on_processes(network: Network) -> Iterator[tuple[Edit, int]]:
    for name, process in network.processes.items():
        yield Edit("remove", name), 0
        yield from (
            (Edit("remove", name, modifier=state), 0) for state in network.modifiers(process)
        )
        yield from (
            (Edit(kind, name, modifier=state), 1) for kind in KINDS[2:] for state in network.states
        )


def _side(*states: str, amount: float = 1) -> Side:
    return tuple((state, amount) for state in sorted(states))


def _additions(network: Network) -> Iterator[tuple[Edit, int]]:
    states, is_small = network.states, len(network.states) <= _EVERY_TRIPLE_UP_TO
    for a in states:
        yield Edit("add", products=_side(a)), 0
        yield Edit("add", reactants=_side(a)), 0
        yield Edit("add", products=_side(a), modifier=a), 1
        yield Edit("add", reactants=_side(a), modifier=a), 1
    for a, b in permutations(states, 2):
        # Stoichiometry follows the conservation laws: a dimer gives two monomers.
        ratios = [
            (n, m)
            for n, m in ((1, 1), (1, 2), (2, 1), (1, 3), (1, 4))
            if network.conserves({a: -n, b: m})
        ]
        n, m = ratios[0] if ratios else (1, 1)
        yield Edit("add", "", _side(a, amount=n), _side(b, amount=m)), 0
        yield Edit("add", "", _side(a), _side(b)), 1
        yield Edit("add", products=_side(b), modifier=a), 1
        if is_small:
            yield Edit("add", reactants=_side(b), modifier=a), 1
            yield from (
                (Edit("add", "", _side(a), _side(b, amount=m), c), 2) for c in states if c != a
            )
    for (a, b), c in (
        (pair, c) for pair in combinations(states, 2) for c in states if c not in pair
    ):
        conserving = network.conserves({a: -1, b: -1, c: 1})
        if conserving or is_small:
            yield Edit("add", "", _side(a, b), _side(c)), 1 if conserving else 2
            yield Edit("add", "", _side(c), _side(a, b)), 1 if conserving else 2


def choose(
    network: Network, given: Sequence[str], forbidden: Sequence[str], *, only_given: bool
) -> tuple[dict[Edit, int], list[Edit]]:
    """All candidates with their levels, and those that the user gave.

    A forbidden entry is an edit, a kind of edit, or the id of a state or reaction.
    """
    own = [parse_edit(text, network) for text in given]
    words = {*KINDS, *network.states, *network.processes}
    banned = {
        text.strip() if text.strip() in words else parse_edit(text, network) for text in forbidden
    }

    def allowed(edit: Edit) -> bool:
        touched = network.processes[edit.process].change if edit.process else edit.change
        return banned.isdisjoint({edit, edit.kind, edit.process, edit.modifier, *touched})

    levels = ({} if only_given else generate(network)) | dict.fromkeys(own, 0)
    return {edit: level for edit, level in levels.items() if allowed(edit)}, list(
        filter(allowed, own)
    )
