"""Find the sets of inputs that could explain the data, and fit each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest

import numpy as np
from scipy.special import logsumexp

from petabval.hidden.model import InputModel, Place
from petabval.hidden.modes import Mode, centred, fit_mode, with_every_state
from petabval.hidden.prior import MOST_INPUTS, Input, Sites, Switched, with_input
from petabval.hidden.rules import INPUT_RULES
from petabval.hidden.scan import LEVELS, Scan
from petabval.runtime import Plan, Shared, out_of_time
from petabval.simulate import SimulationError

_ROUNDS = MOST_INPUTS + 2
_WORTH_A_FIT = -3.0  # the log odds of a further input in the linear model
_RELEVANT = 9.0  # in log mass below the best
_MOST_MODES = 6
_DEPARTED = 0.4  # in decades
_SWALLOWED = 0.6  # the scatter, as a share of the residuals
_LEAST_ROWS = 8

_Attempt = tuple[Place, Switched]


@dataclass(frozen=True)
class Breadth:
    width: int = 6  # further inputs that are fitted at a time
    work: float = 25.0  # seconds of solver work, which the fits of one round share
    total: float = 120.0  # past which no round begins

    def affordable(self, mode: Mode) -> int:
        """The width at which the fits, were they like this one's, would keep to that."""
        return int(np.clip(self.work / max(mode.work, 1e-9), min(2, self.width), self.width))

    @property
    def most_tasks(self) -> int:
        return 1 + _ROUNDS * (1 + 2 * self.width) + _MOST_MODES


def find_modes(
    shared: Shared[InputModel], starts: Sequence[Place], breadth: Breadth
) -> Plan[list[Mode]]:
    """From the best set so far: add an input, drop one, or put one in another's place.

    `starts` have no inputs, and the best fit is first. Gives the modes that matter, best first and
    linearised in every state. The one without inputs is always among them.
    """
    model = shared.value
    (empty,) = yield [partial(fit_mode, shared, starts[0], (), breadth.work / breadth.width)]
    if empty is None:
        raise SimulationError("the fitted model has no usable sensitivities")
    modes: dict[Sites, Mode] = {frozenset(): empty}
    tried, parents, spent = set(modes), list[Sites](), 0.0
    for _ in range(_ROUNDS):
        sites = max(modes, key=lambda own: modes[own].log_mass)
        if sites in parents or (parents and out_of_time()) or spent > breadth.total:
            break
        parents.append(sites)
        (found,) = yield [partial(_scanned, shared, modes[sites])]
        if found is None:
            break
        modes[sites], further = found
        spent += modes[sites].whole_work
        attempts = _attempts(
            model, modes, sites, further, tried, starts, breadth.affordable(modes[sites])
        )
        tried |= {model.prior.sites(inputs) for _, inputs in attempts}
        work = breadth.work / max(len(attempts), 1)
        for mode in filter(None, (yield [partial(fit_mode, shared, *a, work) for a in attempts])):
            own, spent = model.prior.sites(mode.inputs), spent + mode.work
            if own not in modes or mode.log_mass > modes[own].log_mass:
                modes[own] = mode
    each = max(1e-9, *(mode.whole_work for mode in modes.values()))
    most = int(np.clip(breadth.total / 2 / each, 2, _MOST_MODES))
    return (yield from _completed(shared, list(modes.values()), most))


def _scanned(shared: Shared[InputModel], mode: Mode) -> tuple[Mode, list[_Attempt]] | None:
    """The mode in every state, and the further inputs that are worth a fit, the best first."""
    if (whole := with_every_state(shared, mode)) is None:
        return None
    model, lists = shared.value, []
    for own in filter(None, (whole, _quieter(model, whole))):
        try:
            options = _promising(model, own, Scan.of(model, own, INPUT_RULES.search_tether))
        except SimulationError:
            return None
        lists.append(
            [(own.linear.place, with_input(own.inputs, new.state, new)) for new in options]
        )
    return whole, list(filter(None, chain(*zip_longest(*reversed(lists)))))


def _quieter(model: InputModel, mode: Mode) -> Mode | None:
    """With less noise, if an estimated sigma has swallowed a smooth misfit. That would hide the
    input that explains it. Second differences in time shed such a misfit, and keep the noise."""
    linear, design = mode.linear, model.design
    order = np.lexsort((design.rows["time"], design.series))
    residuals, series = linear.residuals[order], design.series[order]
    shares = np.abs(linear.noise_slopes[order][1:-1]) * (series[:-2] == series[2:])[:, None]
    scatter, total = np.diff(residuals, 2) ** 2 / 6 @ shares, residuals[1:-1] ** 2 @ shares
    is_loud = (scatter < _SWALLOWED**2 * total) & (np.count_nonzero(shares, axis=0) >= _LEAST_ROWS)
    if not is_loud.any():
        return None
    slopes = np.abs(linear.noise_slopes).max(axis=0)[is_loud]
    parameters = linear.place.parameters.copy()
    parameters[is_loud] += np.log(np.maximum(scatter[is_loud] / total[is_loud], 0.01)) / 2 / slopes
    shifts = np.clip(parameters, *model.bounds) - linear.place.parameters
    return replace(mode, linear=linear.with_noise(shifts, linear.states))


def _attempts(
    model: InputModel,
    modes: dict[Sites, Mode],
    sites: Sites,
    further: list[_Attempt],
    tried: set[Sites],
    starts: Sequence[Place],
    width: int,
) -> list[_Attempt]:
    inputs, place = modes[sites].inputs, modes[sites].linear.place

    def new(options: Iterable[_Attempt], most: int) -> list[_Attempt]:
        found: dict[Sites, _Attempt] = {}
        for start, option in options:
            if len(option) <= MOST_INPUTS and (own := model.prior.sites(option)) not in tried:
                found.setdefault(own, (_restricted(start, option), option))
        return list(found.values())[:most]

    attempts = new(further, width)
    if len(inputs) > 1:
        fewer = [with_input(inputs, own.state, None) for own in inputs]
        # The inputs that nearly matched the last one may do as well beside the others.
        rivals = sorted(modes.values(), key=lambda mode: -mode.log_mass)[1:3]
        swapped = [option for rival in rivals for option in _swaps(inputs, rival.inputs)]
        return attempts + new(((place, option) for option in fewer + swapped), width)
    # An input can stand in for a whole reaction, at other values. A wrong model's fit hides that,
    # and an input may have led to a better one.
    other = _restricted(place, ()) if inputs else starts[-1]
    if (np.abs(other.parameters - starts[0].parameters) > _DEPARTED * modes[sites].decades).any():
        again = [()] if inputs else [option for _, option in attempts[: (width + 1) // 2]]
        attempts += [(other, option) for option in again]
    return attempts


def _promising(model: InputModel, mode: Mode, scan: Scan) -> list[Input]:
    """For each state the best that acts in all conditions, and the best that acts in one."""
    prior, found, on = model.prior, [], {own.state for own in mode.inputs}
    odds = scan.log_odds(prior, min(len(mode.inputs), MOST_INPUTS - 1))
    for state, own in enumerate(odds):
        # An input that is on already could only change its conditions.
        present = logsumexp(own) if state in on else 0.0
        for is_wide in {True, prior.n_wide == len(own)}:
            part = np.where(((prior.conditions < 0) == is_wide)[:, None], own, -np.inf)
            pattern, cell = np.unravel_index(part.argmax(), part.shape)
            found.append(
                (logsumexp(part) - present, Input(state, int(pattern), float(LEVELS[cell])))
            )
    found.sort(reverse=True)
    return [own for value, own in found if value > _WORTH_A_FIT]


def _swaps(inputs: Switched, others: Switched) -> list[Switched]:
    on = {own.state for own in inputs}
    return [
        with_input(with_input(inputs, old.state, None), new.state, new)
        for new in others
        if new.state not in on
        for old in inputs
    ]


def _restricted(place: Place, inputs: Switched) -> Place:
    is_on = np.isin(np.arange(len(place.knots)), [own.state for own in inputs])
    return Place(place.parameters, place.knots * is_on[:, None, None])


def _completed(shared: Shared[InputModel], modes: list[Mode], most: int) -> Plan[list[Mode]]:
    modes.sort(key=lambda mode: -mode.log_mass)
    kept = [
        mode
        for rank, mode in enumerate(modes)
        if not mode.inputs or (rank < most and mode.log_mass > modes[0].log_mass - _RELEVANT)
    ]
    due = [i for i, mode in enumerate(kept) if len(mode.linear.states) < len(shared.value.states)]
    whole = dict(
        zip(due, (yield [partial(with_every_state, shared, kept[i]) for i in due]), strict=True)
    )
    found = list(filter(None, (whole.get(i, mode) for i, mode in enumerate(kept))))
    if all(mode.inputs for mode in found):
        raise SimulationError("the fitted model has no usable sensitivities")
    return [centred(shared.value, mode) for mode in found]
