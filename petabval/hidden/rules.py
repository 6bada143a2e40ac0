"""The numbers that decide what is said of hidden inputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputRules:
    certain: float = 0.9  # an input this probable is found
    # So is one that is more likely than not, if the data can see its state. One that they barely
    # see follows the prior, which other inputs can lift.
    likely: float = 0.5
    absent: float = 0.1  # inputs are ruled out if any at all is less probable than this
    detection_sigmas: float = 3.0  # what an input must do to the data to show
    # Detection limits, as areas over the state's size. No input of the prior's is above the
    # first; above the second, a low probability means little.
    unseen_limit: float = 5.0
    faint_limit: float = 1.0
    slab_factor: float = 3.0  # the prior's width is varied by this, to show what depends on it

    # The sampler has converged if every input with at least this probability
    monitored: float = 0.25
    # has this many effective samples, which gives a probability an error under 0.025,
    effective_samples: int = 400
    max_rhat: float = 1.03  # and chains that agree this well.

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
