"""The numbers that decide what is said of hidden inputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputRules:
    certain: float = 0.9  # an input this probable is found
    # If some input is that probable, so is one on a state that the data can see,
    likely: float = 0.5  # if it has this probability
    rival: float = 0.2  # and no other has this. Among mimics, only the prior would choose
    absent: float = 0.1  # an input is ruled out if it is less probable than this,
    ruling_odds: float = 20.0  # from the size on that the data speak against at these odds
    detection_sigmas: float = 3.0  # what an input must do to the data to show
    clear_sds: float = 3.0  # how far from zero it must be, to be said to act in a condition
    # Limits of detection, in an input's natural area. Hardly any input of the prior's is above the
    # first; above the second, a low probability means little.
    unseen_limit: float = 5.0
    faint_limit: float = 1.0
    slab_factor: float = 3.0  # the prior's width is varied by this, to show what depends on it

    # The prior SD of the parameters around a best fit, in decades. It is the widest of these
    tethers: tuple[float, ...] = (0.4, 0.2, 0.1, 0.05, 0.025, 0.01)
    bending: float = 1.0  # at which the linear model errs by less than this in log density.
    search_tether: float = 0.2  # until that has been chosen

    # The sampler has converged if each parameter, and every input with at least this probability,
    monitored: float = 0.25
    least_samples: int = 100  # has this many effective samples,
    max_rhat: float = 1.1  # and chains that agree this well,
    error: float = 0.035  # and if no probability has a larger Monte Carlo error than this.
    effective_samples: int = 400  # it goes on for this many, where they are cheap

    # DEN has selected an input whose area is at least this share of its state's size,
    den_area: float = 0.05
    den_share: float = 0.2  # and this share of the largest, since its penalty leaves crumbs.

    # States mimic each other if each can reproduce an effect of the other's of this many sigmas,
    mimic_signal: float = 10.0
    mimic_unexplained: float = 2.0  # to within this many,
    mimic_stretch: float = 10.0  # with an effect of its own at most this many times as large.
    mimic_hopeless: float = 20.0  # any state mimics one with a detection limit above this
    # An input is exogenous if none of its correlations beats this share of the prior's draws.
    explained: float = 0.75


INPUT_RULES = InputRules()
