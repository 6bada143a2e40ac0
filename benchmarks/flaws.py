"""Everyday mistakes, planted in any problem: the data come from a truth that the model lacks.

They are written apart from the edits that `repair` tries, and some have other forms.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import biomodels
import numpy as np
import pandas as pd
from clones import DETECTABLE, nearest_fit, objective, truth

from petabval.errors import InputError
from petabval.model import names_in, symbol
from petabval.problem import Problem
from petabval.repairs.network import Network, ProcessEditor
from petabval.simulate import Trajectories


@dataclass
class Published:
    """A problem whose nominal values are the truth."""

    problem: Problem
    rng: np.random.Generator = None
    attempts = 3  # each may take a compile

    def simulate(self, problem):
        point = truth(problem)
        if point.y is None:
            raise InputError(point.failure)
        return point.y, point.sigma

    def courses(self):
        own = objective(self.problem)
        return Trajectories(own.simulator, np.unique(self.problem.design.rows["time"]))(
            own.space.nominal
        )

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
        largest = np.abs(self.courses()).max(axis=(0, 1))
        return dict(zip(self.problem.system.states, largest.tolist(), strict=True))

    def pick(self, options):
        options = list(options)
        if not options:
            raise InputError("Nothing here can have this flaw.")
        return options[self.rng.integers(len(options))]

    def state(self, but=()):
        return self.pick(s for s in self.network.states if self.sizes[s] > 0 and s not in but)

    def process(self, sign):
        """One, and a state that it makes (1), or uses up and depends on (-1)."""
        return self.pick(
            (process, state)
            for process in self.network.processes.values()
            for state, amount in process.change.items()
            if sign * amount > 0 and self.sizes[state] > 0
            if sign > 0 or state in names_in(process.rate)
        )

    def rate(self):
        dynamic = self.problem.system.dynamic_ids
        return self.pick(p for p in self.problem.design.estimated if p.id in dynamic)

    def edited(self, change):
        editor = ProcessEditor(self.network)
        change(editor)
        return replace(self.problem, sbml=editor.text())


class BioModel(Published):
    attempts = 12

    def simulate(self, problem):
        return biomodels.truth(problem)

    def courses(self):
        return biomodels.run_problem(self.problem, self.problem.system.states)


@dataclass
class Flaw:
    target: str
    true: Problem | None = None  # if the model or the conditions differ
    parameters: int = 1  # that the right model has more
    modifier: str = ""
    place: dict | None = None  # by the columns of adequacy.tsv, where the flaw has one of its own
    observe: object = None  # from the true values and sigmas to those of the measurements
    fixed: dict = field(default_factory=dict)  # wrong values in the modeller's table
    text: str = ""  # which the right edit's name holds
    kind: str = ""
    y: np.ndarray = None
    sigma: np.ndarray = None

    def is_named_by(self, row):
        if self.kind == "add":
            return row.candidate == self.text
        is_there = self.kind == "noise" or row.target == self.target
        return is_there and self.modifier in ("", row.modifier) and self.text in row.candidate


def outlier(subject):
    design = subject.problem.design
    row = subject.pick(range(len(design.rows)))
    own, noise = design.rows.iloc[row], design.noise

    def observe(y, sigma):
        shift = 8 * sigma * (np.arange(len(y)) == row)
        return noise.scales.untransform(noise.transform(y) + shift), sigma

    condition = design.experiments[own["experiment"]].condition
    place = {"observableId": own["observable"], "simulationConditionId": condition}
    text = f"{own['observable']} in {condition} at time {own['time']:g}"
    return Flaw(condition, place=place | {"time": own["time"]}, observe=observe, text=text)


def relabel(subject):
    """One condition got twice its dose."""
    table = subject.problem.tables["condition"].copy()
    numbers = table.apply(pd.to_numeric, errors="coerce")
    used = {own.condition for own in subject.problem.design.experiments.values()}
    cells = (numbers > 0) & (numbers.nunique() > 2)
    cells[~table["conditionId"].isin(used)] = False
    row, column = subject.pick(np.argwhere(cells.to_numpy()))
    table.iloc[row, column] = str(2 * numbers.iloc[row, column])
    condition, true = table["conditionId"].iloc[row], subject.problem.with_tables(condition=table)
    return Flaw(condition, true, place={"simulationConditionId": condition})


def offset(subject):
    observed = subject.problem.design.rows["observable"]
    name = subject.pick(observed.unique())
    own = (observed == name).to_numpy()

    def observe(y, sigma):
        return y + 0.2 * np.abs(y[own]).max() * own, sigma

    return Flaw(name, place={"observableId": name}, observe=observe)


def noise(subject):
    """Proportional where it is said to be constant, and on a log scale the reverse."""
    design = subject.problem.design

    def observe(y, sigma):
        sizes = pd.Series(np.abs(y)).groupby(design.rows["observable"])
        factor = (sizes.transform(lambda own: own / own.max()).to_numpy() + 0.05) * 2
        return y, sigma * np.where(design.noise.logarithmic, 1 / factor, factor)

    return Flaw("", place={"check": "noise against prediction"}, observe=observe)


def initial(subject):
    state = subject.state(but=subject.network.targets)
    value = subject.problem.system.initial[state] + 0.3 * subject.sizes[state]
    return Flaw(state, subject.edited(lambda editor: editor.set_initial(state, value)))


def saturate(subject):
    process, state = subject.process(-1)
    factor = 2 / (1 + symbol(state) / (0.25 * subject.sizes[state]))
    return Flaw(process.id, subject.edited(lambda editor: editor.scale(process, factor)))


def hill(subject):
    process, state = subject.process(-1)
    share = symbol(state) / (0.4 * subject.sizes[state])
    factor = 2 * share**2 / (1 + share**3)
    return Flaw(process.id, subject.edited(lambda editor: editor.scale(process, factor)), 2)


def pool(subject):
    state = subject.state()

    def change(editor):
        other = editor.add_state("hidden_pool", state)
        rate = subject.pace * (symbol(state) - symbol(other) / 3) / editor.per_extent(state)
        editor.add_flux("exchange", {state: -1, other: 1}, rate)

    return Flaw(state, subject.edited(change), 2)


def delay(subject):
    """Of one of its products."""
    process, state = subject.process(1)

    def change(editor):
        transit, amount = editor.add_state("transit", state), process.change[state]
        rate = process.rate if process.is_term else symbol(process.id)
        editor.add_flux("detour", {state: -amount, transit: amount}, rate)
        arrival = 2 * subject.pace * symbol(transit) / editor.per_extent(state)
        editor.add_flux("arrival", {transit: -1, state: 1}, arrival)

    return Flaw(process.id, subject.edited(change))


def mediate(subject):
    (process, _), source = subject.process(1), subject.state()

    def change(editor):
        inhibitor = symbol(editor.add_state("inhibitor", source))
        editor.scale(process, 1 / (1 + 6 * inhibitor / subject.sizes[source]))
        rate = subject.pace * (symbol(source) - inhibitor) / editor.per_extent(source)
        editor.add_flux("inhibitor_turnover", {inhibitor.name: 1}, rate)

    return Flaw(process.id, subject.edited(change), 2, source)


def free(subject):
    rate = subject.rate()
    return Flaw(rate.id, fixed={rate.id: rate.nominal * subject.pick([1 / 4, 4])})


def vary(subject):
    """A rate is three times as high in every other condition, which are named as a mutant's."""
    rate, problem = subject.rate(), subject.problem
    table = problem.tables["condition"]
    values = [str(rate.nominal * (3 if "mutant" in name else 1)) for name in table["conditionId"]]
    true = problem.with_tables(condition=table.assign(**{rate.id: values}))
    return Flaw(rate.id, true.without_parameters([rate.id]))


def add(subject):
    source = subject.state()
    product = subject.state(but=[source])
    ratios = [(1, 1), (1, 2), (2, 1)]
    n, m = next(
        (r for r in ratios if subject.network.conserves({source: -r[0], product: r[1]})), (1, 1)
    )

    def change(editor):
        share = symbol(source) / subject.sizes[source]
        rate = subject.pace * min(subject.sizes[source], subject.sizes[product]) * share**n
        editor.add_flux("missing", {source: -n, product: m}, rate / editor.per_extent(source))

    text = " -> ".join(s if k == 1 else f"{k} {s}" for s, k in ((source, n), (product, m)))
    return Flaw(product, subject.edited(change), text=text)


def remove(subject):
    """The modeller has its constants from the literature, since free ones would fall to zero."""
    process, _ = subject.process(-1)
    own = {
        p.id: p.nominal for p in subject.problem.design.estimated if p.id in names_in(process.rate)
    }
    true = subject.edited(
        lambda editor: editor.scale(process, symbol(editor.add_parameter("off").name))
    )
    return Flaw(process.id, true, 0, fixed=own)


def _regulated(subject, power):
    process, _ = subject.process(-1)
    state = subject.state(but=names_in(process.rate))
    factor = ((1 + 8 * symbol(state) / subject.sizes[state]) / 3) ** power
    return Flaw(process.id, subject.edited(lambda editor: editor.scale(process, factor)), 1, state)


def activate(subject):
    return _regulated(subject, 1)


def inhibit(subject):
    return _regulated(subject, -1)


EVERYDAY = (outlier, relabel, offset, noise, initial, saturate, hill, pool, delay, mediate)
KINDS = {k.__name__: k for k in (*EVERYDAY, free, vary, add, remove, activate, inhibit)}


def _with_mutants(problem):
    names = {
        k: k + "_mutant" * (i % 2) for i, k in enumerate(problem.tables["condition"]["conditionId"])
    }
    return problem.with_tables(
        condition=problem.tables["condition"].replace({"conditionId": names}),
        measurement=problem.tables["measurement"].replace({"simulationConditionId": names}),
    )


def _draw(subject, kinds, rng):
    """Flaws on top of each other, and the true values and sigmas under them all."""
    current, found = replace(subject, rng=rng), []
    for kind in kinds:
        found.append(flaw := replace(KINDS[kind](current), kind=kind))
        current = replace(current, problem=flaw.true) if flaw.true else current
    y, sigma = subject.simulate(current.problem)
    for flaw in found:
        y, sigma = flaw.observe(y, sigma) if flaw.observe else (y, sigma)
    return [replace(flaw, y=y, sigma=sigma) for flaw in found]


def plant(subject, kinds, seed):
    """The problem with flawed data, the flaws, and the highest log-likelihood that the problem's
    model can have if they are to count as detectable. None if no attempt gives one."""
    if "vary" in kinds:
        subject = replace(subject, problem=_with_mutants(subject.problem))
    problem, noise = subject.problem, subject.problem.design.noise

    def measured(y, sigma):
        data = noise.sample(y, sigma, np.random.default_rng(seed))
        return problem.with_data(data), float(noise.loglik(data, y, sigma).sum())

    # The right model's fit gains about as much on the truth as it does without the flaw.
    clean, loglik = measured(*subject.simulate(problem))
    gain = nearest_fit(clean).loglik - loglik
    rng = np.random.default_rng([seed, *map(list(KINDS).index, kinds)])
    for _ in range(subject.attempts):
        try:
            found = _draw(subject, kinds, rng)
        except InputError:
            continue
        flawed, loglik = measured(found[0].y, found[0].sigma)
        flawed = flawed.with_fixed({k: v for flaw in found for k, v in flaw.fixed.items()})
        price = sum(DETECTABLE + flaw.parameters * np.log(len(noise.family)) for flaw in found)
        if -np.inf < nearest_fit(flawed).loglik < (most := loglik + gain - price / 2):
            return flawed, found, most
    return None
