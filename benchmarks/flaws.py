"""Everyday mistakes, planted in any problem: the data come from a truth that the model lacks.

These are written apart from the edits that `repair` tries.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from clones import DETECTABLE, nearest_fit, objective, redrawn, truth

from petabval.errors import InputError
from petabval.model import symbol
from petabval.problem import Problem
from petabval.repairs.network import Network, ProcessEditor
from petabval.simulate import Trajectories

ATTEMPTS = 3  # each may take a compile


@dataclass
class Subject:
    problem: Problem
    rng: np.random.Generator

    @cached_property
    def point(self):
        return truth(self.problem)

    @cached_property
    def network(self):
        return Network(self.problem)

    @cached_property
    def pace(self):
        """A rate that acts within the experiments."""
        times = self.problem.design.rows["time"]
        times = times[np.isfinite(times) & (times > 0)]
        return 1 / times.median() if len(times) else 1.0

    @cached_property
    def sizes(self):
        simulator = objective(self.problem).simulator
        courses = Trajectories(simulator, np.unique(self.problem.design.rows["time"]))
        largest = np.abs(courses(self.point.x)).max(axis=(0, 1))
        return dict(zip(self.problem.system.states, largest.tolist(), strict=True))

    def pick(self, options):
        options = list(options)
        if not options:
            raise InputError("Nothing here can have this flaw.")
        return options[self.rng.integers(len(options))]

    def state(self):
        return self.pick(s for s in self.network.states if self.sizes[s] > 0)

    def process(self, sign):
        """One, and a state that it uses up (-1) or makes (1)."""
        return self.pick(
            (process, state)
            for process in self.network.processes.values()
            for state, amount in process.change.items()
            if sign * amount > 0 and self.sizes[state] > 0
        )

    def edited(self, change):
        editor = ProcessEditor(self.network)
        change(editor)
        return replace(self.problem, sbml=editor.text())


@dataclass
class Flaw:
    target: str
    y: np.ndarray  # the true values and sigmas
    sigma: np.ndarray
    parameters: int = 1  # that the right model has more
    place: dict | None = None  # by the columns of adequacy.tsv, where the flaw has one of its own

    @classmethod
    def of(cls, target, problem, parameters=1, place=None):
        point = truth(problem)
        if point.y is None:
            raise InputError(point.failure)
        return cls(target, point.y, point.sigma, parameters, place)


def outlier(subject):
    design, point = subject.problem.design, subject.point
    row = subject.pick(range(len(point.y)))
    shift = 8 * point.sigma * (np.arange(len(point.y)) == row)
    y = design.noise.scales.untransform(design.noise.transform(point.y) + shift)
    own = design.rows.iloc[row]
    condition = design.experiments[own["experiment"]].condition
    place = {"observableId": own["observable"], "simulationConditionId": condition}
    return Flaw(condition, y, point.sigma, place=place | {"time": own["time"]})


def relabel(subject):
    """One condition got twice its dose."""
    table = subject.problem.tables["condition"].copy()
    numbers = table.apply(pd.to_numeric, errors="coerce")
    used = {own.condition for own in subject.problem.design.experiments.values()}
    cells = (numbers > 0) & (numbers.nunique() > 2)
    cells[~table["conditionId"].isin(used)] = False
    row, column = subject.pick(np.argwhere(cells.to_numpy()))
    table.iloc[row, column] = str(2 * numbers.iloc[row, column])
    condition = table["conditionId"].iloc[row]
    changed = subject.problem.with_tables(condition=table)
    return Flaw.of(condition, changed, place={"simulationConditionId": condition})


def offset(subject):
    observed, point = subject.problem.design.rows["observable"], subject.point
    name = subject.pick(observed.unique())
    own = (observed == name).to_numpy()
    y = point.y + 0.2 * np.abs(point.y[own]).max() * own
    return Flaw(name, y, point.sigma, place={"observableId": name})


def noise(subject):
    """Proportional where it is said to be constant, and on a log scale the reverse."""
    design, point = subject.problem.design, subject.point
    sizes = pd.Series(np.abs(point.y)).groupby(design.rows["observable"])
    factor = (sizes.transform(lambda own: own / own.max()).to_numpy() + 0.05) * 2
    factor = np.where(design.noise.logarithmic, 1 / factor, factor)
    return Flaw("", point.y, point.sigma * factor, place={"check": "noise against prediction"})


def initial(subject):
    state = subject.state()
    value = subject.problem.system.initial[state] + 0.3 * subject.sizes[state]
    return Flaw.of(state, subject.edited(lambda editor: editor.set_initial(state, value)))


def saturate(subject):
    process, state = subject.process(-1)
    factor = 2 / (1 + symbol(state) / (0.25 * subject.sizes[state]))
    return Flaw.of(process.id, subject.edited(lambda editor: editor.scale(process, factor)))


def hill(subject):
    process, state = subject.process(-1)
    share = symbol(state) / (0.4 * subject.sizes[state])
    factor = 2 * share**2 / (1 + share**3)
    return Flaw.of(process.id, subject.edited(lambda editor: editor.scale(process, factor)), 2)


def pool(subject):
    state = subject.state()

    def change(editor):
        other = editor.add_state("hidden_pool", state)
        rate = subject.pace * (symbol(state) - other / 3) / editor.per_extent(state)
        editor.add_flux("exchange", {state: -1, other.name: 1}, rate)

    return Flaw.of(state, subject.edited(change), 2)


def delay(subject):
    process, state = subject.process(1)

    def change(editor):
        transit, amount = editor.add_state("transit", state), process.change[state]
        rate = process.rate if process.is_term else symbol(process.id)
        editor.add_flux("detour", {state: -amount, transit.name: amount}, rate)
        arrival = 3 * subject.pace * transit / editor.per_extent(state)
        editor.add_flux("arrival", {transit.name: -1, state: 1}, arrival)

    return Flaw.of(process.id, subject.edited(change))


def mediate(subject):
    (process, _), source = subject.process(1), subject.state()

    def change(editor):
        inhibitor = editor.add_state("inhibitor", source)
        editor.scale(process, 1 / (1 + 6 * inhibitor / subject.sizes[source]))
        rate = subject.pace * (symbol(source) - inhibitor) / editor.per_extent(source)
        editor.add_flux("inhibitor_turnover", {inhibitor.name: 1}, rate)

    return Flaw.of(process.id, subject.edited(change), 2)


KINDS = {
    kind.__name__: kind
    for kind in (outlier, relabel, offset, noise, initial, saturate, hill, pool, delay, mediate)
}


def true_loglik(problem, flaw, data, seed):
    """That of the right model: the truth's, and what a fit gains on the same errors."""
    clean = redrawn(problem, seed)
    gain = nearest_fit(clean).loglik - truth(clean).loglik
    return float(problem.design.noise.loglik(data, flaw.y, flaw.sigma).sum() + gain)


def plant(problem, kind, seed):
    """The problem with flawed data, the flaw, and the highest log-likelihood that the problem's
    model can have if that flaw is to count as detectable. None if no attempt gives one."""
    subject = Subject(problem, np.random.default_rng([seed, list(KINDS).index(kind)]))
    for _ in range(ATTEMPTS):
        try:
            flaw = KINDS[kind](subject)
        except InputError:
            continue
        data = problem.design.noise.sample(flaw.y, flaw.sigma, np.random.default_rng(seed))
        price = DETECTABLE + flaw.parameters * np.log(len(data))
        most, flawed = true_loglik(problem, flaw, data, seed) - price / 2, problem.with_data(data)
        if -np.inf < nearest_fit(flawed).loglik < most:
            return flawed, flaw, most
    return None
