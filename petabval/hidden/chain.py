"""One Markov chain of BDEN.

Proposals come from a linearised model, and each is accepted or refused on the true ODE, so
the chain is exact. The anchor in use is an auxiliary variable, drawn anew in every sweep.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from petabval.hidden.anchor import Gaussian, solve_lower
from petabval.hidden.atlas import Atlas
from petabval.hidden.posterior import Active, Hyper
from petabval.hidden.prior import log_chain, squared_steps, step_variance
from petabval.simulate import SimulationError, Solution

_CHEAP_STEPS = 3
_SCOUTING = 1.7


@dataclass
class ChainState:
    """All that a chain needs to go on in another process."""

    x: np.ndarray
    hyper: Hyper
    rng: np.random.Generator
    sweeps: int = 0
    solver_steps: int = 0
    hops: int = 1  # in each sweep
    log_steps: dict[str, float] = field(default_factory=dict)
    tried: Counter[str] = field(default_factory=Counter)
    accepted: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def choose_moves(self) -> None:
        """Hop more where hops are accepted. Every mix of the moves keeps the posterior."""
        self.hops = 3 if self.accepted["hop"] > 0.04 * self.tried["hop"] else 1


@dataclass(frozen=True)
class _Position:
    x: np.ndarray
    solution: Solution
    y: np.ndarray
    sigma: np.ndarray
    logliks: np.ndarray
    log_density: float  # of the data and the parameters


class Chain:
    def __init__(self, atlas: Atlas, state: ChainState, *, adapt: bool, scout: bool) -> None:
        """A `scout` hops further than it should, and so finds the places that lack an anchor."""
        self.atlas, self.model, self.state, self.rng = atlas, atlas.model, state, state.rng
        self.hyper, self._adapt, self._spread = state.hyper, adapt, _SCOUTING if scout else 1.0
        position = self._evaluate(state.x)
        if position is None:
            raise SimulationError("a chain cannot be simulated at its start")
        self.position = position
        dynamic = self.model.predictor.dynamic[self.model.parameters]
        self._dynamic, self._static = np.flatnonzero(dynamic), self.model.parameters[~dynamic]
        self._point_condition = np.zeros(self.model.predictor.n_points, dtype=int)
        self._point_condition[self.model.predictor.point] = self.model.row_condition
        self._anchor, self._log_anchor = 0, 0.0

    def sweep(self) -> None:
        self._update_hyperparameters()
        for index in self.rng.permutation(self._static)[:4]:
            self._move_static(index)
        log_weights = self.atlas.log_weights(self.position.x, self.hyper.active)
        self._anchor = int(np.argmax(log_weights + self.rng.gumbel(size=len(log_weights))))
        self._log_anchor = log_weights[self._anchor]
        gaussian = self.atlas.anchors[self._anchor].gaussian(self.model, self.hyper)
        if self.hyper.active:
            self._move_knots(gaussian)
        if len(self.model.parameters):
            if self._is_due(0.3):
                self._move_jointly(gaussian)
            for which in self.rng.permutation(self._dynamic)[: 1 if self.state.hops > 1 else 4]:
                self._move_along_ridge(gaussian, which)
            for _ in range(self.state.hops):
                gaussian = self._hop(gaussian)
        self._switch(gaussian)
        if self._is_due(0.5):
            self._leap()

    def _is_due(self, chance: float) -> bool:
        """Where hops are accepted they do most of the work, so other moves are made less often."""
        return self.state.hops == 1 or self.rng.uniform() < chance

    def accepts(self, log_ratio: np.ndarray) -> np.ndarray:
        """The Metropolis-Hastings rule."""
        return np.log(self.rng.uniform(size=np.shape(log_ratio))) < log_ratio

    @np.errstate(all="ignore")
    def _evaluate(self, x: np.ndarray, solution: Solution | None = None) -> _Position | None:
        model = self.model
        if not model.in_bounds(x):
            return None
        try:
            solution = solution or model.predictor.solve(x, model.accuracy)
        except SimulationError:
            return None
        y, sigma = model.predictor.observe(solution, x)
        logliks = model.noise.loglik(model.data, y, sigma)
        density = float(logliks.sum()) + model.log_parameter_prior(x)
        return _Position(x, solution, y, sigma, logliks, density) if np.isfinite(density) else None

    def _log_target(self, position: _Position, hyper: Hyper) -> float:
        return position.log_density + float(self.model.log_knot_prior(position.x, hyper).sum())

    def _step(self, move: str, default: float) -> float:
        """Tuned in the warm-up, and varied, since the right size differs from place to place."""
        return float(
            np.exp(
                self.state.log_steps.setdefault(move, np.log(default)) + self.rng.uniform(-1, 0.7)
            )
        )

    def _count(
        self, move: str, accepted: float, goal: float | None = None, most: float = 3.0
    ) -> None:
        state = self.state
        state.tried[move] += 1
        state.accepted[move] += accepted
        if self._adapt and goal is not None:
            change = (accepted - goal) * 2 / np.sqrt(3 + state.tried[move] / 2)
            state.log_steps[move] = min(state.log_steps[move] + change, np.log(most))

    def _decide(self, new: _Position | None, hyper: Hyper, log_proposal_ratio: float) -> bool:
        """For a move made with the current anchor, whose own chance changes with it."""
        if new is None:
            return False
        log_anchor = self.atlas.log_weights(new.x, hyper.active)[self._anchor]
        change = self._log_target(new, hyper) - self._log_target(self.position, self.hyper)
        if accepted := bool(
            self.accepts(change + log_anchor - self._log_anchor + log_proposal_ratio)
        ):
            self.position, self.hyper, self._log_anchor = new, hyper, log_anchor
        return accepted

    def _placed(self, active: Active, z: np.ndarray) -> np.ndarray:
        x = self.model.restrict(self.position.x, active)
        x[self.model.coordinates(active)[: len(z)]] = z
        return x

    def _update_hyperparameters(self) -> None:
        """Metropolis steps on the normalised density. The conditionals are of no standard form."""
        model, net, rng, active = self.model, self.model.net, self.rng, list(self.hyper.active)
        squares = squared_steps(self.position.x[model.knots[active]]).sum(axis=1)
        tau2, lambda2 = self.hyper.tau2[active], self.hyper.lambda2

        def density(tau2: np.ndarray, lambda2: float) -> np.ndarray:
            return log_chain(squares, step_variance(tau2, lambda2), model.n_steps) + net.log_tau2(
                tau2
            )

        for spread in (3 / np.sqrt(model.n_steps), 1.5):
            proposed = tau2 * np.exp(spread * rng.normal(size=len(active)))
            tau2 = np.where(
                self.accepts(density(proposed, lambda2) - density(tau2, lambda2)), proposed, tau2
            )
        from_prior = net.draw_lambda2(rng)
        if self.accepts((density(tau2, from_prior) - density(tau2, lambda2)).sum()):
            lambda2 = from_prior
        every = net.draw_tau2(len(model.states), rng)
        every[active] = tau2
        self.hyper = Hyper(self.hyper.active, every, lambda2)

    def _move_static(self, index: int) -> None:
        """A noise level or a scaling, which needs no new solution."""
        move, x = f"static {index}", self.position.x.copy()
        typical = self.model.space.decade(self.atlas.anchors[0].x)[index]
        x[index] += typical * self._step(move, 0.2) * self.rng.normal()
        new = self._evaluate(x, self.position.solution)
        if accepted := new is not None and bool(
            self.accepts(np.array(new.log_density - self.position.log_density))
        ):
            assert new is not None
            self.position = new
        self._count(move, accepted, 0.4)

    def _drift(self, position: _Position, factor: np.ndarray) -> np.ndarray:
        """The whitened Newton step: the true residuals, through the anchor's Jacobian."""
        model, anchor, hyper = self.model, self.atlas.anchors[self._anchor], self.hyper
        rows = model.noise.derivatives(model.data, position.y, position.sigma)
        gradient = (rows.score * anchor.sigma / position.sigma) @ anchor.linear_system(
            model, hyper.active
        )[0]
        knots = position.x[model.knots[list(hyper.active)]].reshape(-1, model.n_steps)
        gradient[: knots.size] -= (
            knots @ model.knot_precision() / hyper.variances[:, None]
        ).ravel()
        if len(factor) > knots.size:
            gradient[knots.size :] += (rows.squares - 1) @ anchor.of_sigma
            gradient[knots.size :] -= model.prior.slope_and_curvature(position.x)[0][
                model.parameters
            ]
        return solve_lower(factor, gradient[: len(factor)])

    def _langevin(self, factor: np.ndarray, step: float) -> tuple[_Position | None, np.ndarray]:
        """A proposal for the first len(factor) coordinates, and each one's log proposal ratio.

        At a step of 1 and on a linear model, it is an independent draw from the posterior.
        """
        step = min(step, 1.0)
        pull, noise = 1 - np.sqrt(1 - step**2), self.rng.normal(size=len(factor))
        white = pull * self._drift(self.position, factor) + step * noise
        z = self.position.x[self.model.coordinates(self.hyper.active)[: len(factor)]]
        new = self._evaluate(
            self._placed(self.hyper.active, z + solve_lower(factor, white, transposed=True))
        )
        if new is None:
            return None, noise
        return new, 0.5 * (noise**2 - ((white + pull * self._drift(new, factor)) / step) ** 2)

    def _move_knots(self, gaussian: Gaussian) -> None:
        """Given the parameters, conditions are independent, so each accepts its own new inputs."""
        model, old, hyper = self.model, self.position, self.hyper
        knots = model.knots[list(hyper.active)]
        new, ratios = self._langevin(
            gaussian.factor[: knots.size, : knots.size], self._step("knots", 1.0)
        )
        if new is None:
            return self._count("knots", 0, 0.5)
        change = np.bincount(model.row_condition, new.logliks - old.logliks) + ratios.reshape(
            knots.shape
        ).sum(axis=(0, 2))
        taken = self.accepts(
            change + model.log_knot_prior(new.x, hyper) - model.log_knot_prior(old.x, hyper)
        )
        if taken.all():
            self.position = new
        elif taken.any():
            x = old.x.copy()
            x[knots[:, taken]] = new.x[knots[:, taken]]
            outputs = np.where(
                taken[self._point_condition, None], new.solution.outputs, old.solution.outputs
            )
            self.position = self._evaluate(x, Solution(outputs, None, [])) or old
        return self._count("knots", float(taken.mean()), 0.5)

    def _move_jointly(self, gaussian: Gaussian) -> None:
        new, ratios = self._langevin(gaussian.factor, self._step("joint", 0.5))
        self._count("joint", self._decide(new, self.hyper, ratios.sum()), 0.35)

    def _move_along_ridge(self, gaussian: Gaussian, which: int) -> None:
        """Step in one parameter, while everything else moves so as to keep the fit."""
        model, anchor, move = self.model, self.atlas.anchors[self._anchor], f"ridge {which}"
        z = self.position.x[model.coordinates(self.hyper.active)]
        first = len(z) - len(model.parameters)
        direction, old, stepped = gaussian.ridge(first + which), z[first:], z[first:].copy()
        stepped[which] += self._step(move, 1.0) * self.rng.normal() * direction[first + which]
        bent = anchor.bend(model, old)
        shift = direction / direction[first + which] * (anchor.bend(model, stepped) - bent)[which]
        moved = anchor.unbend(model, bent + shift[first:])
        moved[which] = stepped[which]  # which rounding loses on a plateau
        new = self._evaluate(self._placed(self.hyper.active, np.append((z + shift)[:first], moved)))
        log_jacobian = float(model.rate_exponents @ (stepped - moved))
        self._count(move, self._decide(new, self.hyper, log_jacobian), 0.35)

    def _hop(self, gaussian: Gaussian) -> Gaussian:
        """New parameters from any anchor. The knots keep their place in their conditional."""
        model, atlas, hyper, old = self.model, self.atlas, self.hyper, self.position
        coordinates, n = model.coordinates(hyper.active), len(hyper.active) * model.n_steps
        index, parameters = atlas.draw_parameters(hyper.active, self.rng, self._spread)
        if (parameters < model.bounds[0]).any() or (parameters > model.bounds[1]).any():
            self._count("hop", False)
            return gaussian
        reached = atlas.anchors[index].gaussian(model, hyper)
        bent = atlas.anchors[self._anchor].bend(model, old.x[model.parameters])
        white = gaussian.whiten(np.append(old.x[coordinates[:n]], bent))
        white[n:] = (
            atlas.anchors[index].bend(model, parameters) - reached.mean[n:]
        ) @ reached.factor[n:, n:]
        new = self._evaluate(
            self._placed(hyper.active, np.append(reached.colour(white)[:n], parameters))
        )

        def weight(position: _Position, gaussian: Gaussian) -> float:
            proposal = np.logaddexp.reduce(atlas.log_claims(position.x, hyper.active))
            return (
                self._log_target(position, hyper)
                - proposal
                - np.log(gaussian.factor.diagonal()[:n]).sum()
            )

        accepted = new is not None and bool(
            self.accepts(np.array(weight(new, reached) - weight(old, gaussian)))
        )
        self._count("hop", accepted)
        if new is None or not accepted:
            return gaussian
        self.position, self._anchor = new, index
        self._log_anchor = atlas.log_weights(new.x, hyper.active)[index]
        return reached

    def _vary(self, hyper: Hyper) -> Hyper:
        """A symmetric proposal: flip a switch, exchange two, or change an active tau^2."""
        rng, n, on = self.rng, len(self.model.states), set(hyper.active)
        kind, state = rng.uniform(), int(rng.integers(n))
        if kind < 0.5:
            return replace(hyper, active=tuple(sorted(on ^ {state})))
        if not on:
            return hyper
        chosen, tau2 = hyper.active[rng.integers(len(on))], hyper.tau2.copy()
        if kind < 0.75:
            tau2[chosen] *= np.exp(rng.normal())
            return replace(hyper, tau2=tau2)
        return hyper if state in on else replace(hyper, active=tuple(sorted(on ^ {state, chosen})))

    def _switch(self, gaussian: Gaussian) -> None:
        """Walk on the linear model's evidence, without the knots, then correct on the ODE.

        The position keeps its place relative to the Gaussian, so that a switch which changes
        little is accepted however poor the linearisation is elsewhere.
        """
        model, anchor = self.model, self.atlas.anchors[self._anchor]

        def surrogate(hyper: Hyper, gaussian: Gaussian) -> float:
            switches = model.net.log_switches(len(hyper.active), len(model.states))
            return gaussian.log_evidence + switches + float(model.net.log_tau2(hyper.tau2).sum())

        hyper, reached = self.hyper, gaussian
        for _ in range(_CHEAP_STEPS):
            if (other := self._vary(hyper)) is not hyper:
                candidate = anchor.gaussian(model, other)
                if self.accepts(np.array(surrogate(other, candidate) - surrogate(hyper, reached))):
                    hyper, reached = other, candidate
        if hyper is self.hyper:
            return
        before, after = model.coordinates(self.hyper.active), model.coordinates(hyper.active)
        white = np.zeros(len(self.position.x))
        white[after] = self.rng.normal(size=len(after))
        white[before] = gaussian.whiten(self.position.x[before])
        z = reached.colour(white[after])
        old_weight = gaussian.log_evidence + gaussian.log_density(self.position.x[before])
        ratio = old_weight - reached.log_evidence - reached.log_density(z)
        self._count(
            "switch", self._decide(self._evaluate(self._placed(hyper.active, z)), hyper, ratio)
        )

    def _leap(self) -> None:
        """An independent draw from the whole atlas, which crosses between distant explanations."""
        old = self.hyper
        if not self.atlas.covers(old.active):
            return
        active, z = self.atlas.draw(self.rng)
        new, accepted = self._evaluate(self._placed(active, z)), False
        if new is not None:
            centre, spread = self._tau2_proposal(new.x, active)
            tau2 = self.model.net.draw_tau2(len(old.tau2), self.rng)
            tau2[list(active)] = np.exp(centre + spread * self.rng.normal(size=len(active)))
            hyper = Hyper(active, tau2, old.lambda2)
            if accepted := bool(
                self.accepts(
                    np.array(self._leap_weight(new, hyper) - self._leap_weight(self.position, old))
                )
            ):
                self.position, self.hyper = new, hyper
        self._count("leap", accepted)

    def _tau2_proposal(self, x: np.ndarray, active: Active) -> tuple[np.ndarray, float]:
        """The mean and SD of ln(tau^2), near those of its posterior given the knots."""
        n_steps = self.model.n_steps
        squares = squared_steps(x[self.model.knots[list(active)]]).sum(axis=1)
        return np.log(
            (squares + 2 * self.model.net.median_tau2 / n_steps) / (n_steps - 0.5)
        ), float(np.sqrt(2.5 / n_steps + 0.02))

    def _leap_weight(self, position: _Position, hyper: Hyper) -> float:
        """The posterior density over that of a leap to here."""
        model, active = self.model, hyper.active
        centre, spread = self._tau2_proposal(position.x, active)
        proposal = log_chain(
            (np.log(hyper.tau2[list(active)]) - centre) ** 2, np.array(spread**2), 1
        ).sum()
        proposal += self.atlas.log_density(active, position.x[model.coordinates(active)])
        return self._log_target(position, hyper) + model.log_hyper_prior(hyper) - float(proposal)
