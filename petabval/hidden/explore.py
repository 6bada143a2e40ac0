"""Anchors along the ridges and plateaus around a mode, which a chain would be slow to find."""

from dataclasses import replace

import numpy as np

from petabval.fitting import Goal, descend
from petabval.hidden.anchor import Anchor, Gaussian, crowding
from petabval.hidden.modes import Mode
from petabval.hidden.posterior import InputModel, InputObjective
from petabval.hidden.prior import squared_steps
from petabval.runtime import Shared, out_of_time
from petabval.simulate import SimulationError

_STRIDE = 2.0  # in standard deviations
_PLATEAU = 8.0  # in log posterior mass below the mode


def explore(shared: Shared[InputModel], mode: Mode, steps: int, seed: int) -> list[Anchor]:
    """Grow a tree of anchors, mostly from those that stand alone. It only builds proposals."""
    model, rng = shared.value, np.random.default_rng(seed)
    held, size = model.noise_parameters, len(model.parameters)
    anchors, masses = [mode.anchor], [mode.log_mass]
    gaussians = [mode.anchor.gaussian(model, mode.anchor.hyper)]
    tries = np.zeros(steps + 1)
    for _ in range(steps):
        if out_of_time():
            break
        corners = np.array([gaussian.corner(size) for gaussian in gaussians])
        crowd = crowding(np.array([a.x[model.parameters] for a in anchors]), corners)
        appeal = np.array(masses) / 3 - 3 * np.log(crowd + tries[: len(anchors)])
        parent = np.argmax(appeal + rng.gumbel(size=len(anchors)))
        tries[parent] += 1
        try:
            anchor = _step_from(model, anchors[parent], gaussians[parent], held, rng)
            mass = anchor.log_mass(model)
        except SimulationError:
            continue
        if mass > mode.log_mass - _PLATEAU:
            anchors.append(anchor)
            gaussians.append(anchor.gaussian(model, anchor.hyper))
            masses.append(mass)
    return anchors[1:]


def _step_from(
    model: InputModel,
    anchor: Anchor,
    gaussian: Gaussian,
    held: np.ndarray,
    rng: np.random.Generator,
) -> Anchor:
    """A long step in the loosest directions. The fit that follows mends the stiff ones."""
    hyper, x, size = anchor.hyper, anchor.x.copy(), len(model.parameters)
    own, active = model.coordinates(hyper.active), list(hyper.active)
    white = np.zeros(len(own))
    white[-size:] = _STRIDE * rng.normal(size=size) * ~held[model.parameters]
    x[own] = gaussian.colour(white)
    x = np.clip(x, model.prior.lower, model.prior.upper)
    goal = Goal(1.0, model.accuracy, model.accuracy, 2, begin_roughly=False)
    x = descend(InputObjective(model, hyper, held, robust=True, near=x), x, goal)[0].x
    squares = squared_steps(x[model.knots[active]]).sum(axis=1) / model.n_steps
    tau2 = hyper.tau2.copy()
    tau2[active] = np.maximum(0.5 * tau2[active] + squares, model.net.median_tau2 / 2)
    return Anchor.at(model, x, replace(hyper, tau2=tau2))
