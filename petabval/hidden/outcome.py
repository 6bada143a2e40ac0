"""What a search for hidden inputs returns, and the rule that turns it into a finding."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from petabval.findings import Finding, Question, Reason, Status
from petabval.hidden.rules import INPUT_RULES
from petabval.problem import Problem


@dataclass(frozen=True, kw_only=True)
class InputFacts:
    method: str
    knots: int
    cut_short: bool
    edits: list[str] = field(default_factory=list)  # that were made to the user's problem first
    # Of the fit without inputs:
    fit_converged: bool
    estimates: dict[str, float] = field(default_factory=dict)
    at_bound: list[str] = field(default_factory=list)
    # Of BDEN:
    converged: bool = True
    chains: int = 0
    sweeps: int = 0
    wanted_ess: int = 0
    any_input: float | None = None  # the probability
    is_full: bool = False  # as many inputs are on as may be, so that others may be missing
    tether: float | None = None  # the prior SD of the loose parameters, in decades
    parameter_ess: float | None = None
    parameter_rhat: float | None = None
    # Of DEN:
    alpha1: float | None = None
    alpha2: float | None = None


def _chosen(states: pd.DataFrame, facts: InputFacts) -> pd.Series:
    rules, probability, areas = INPUT_RULES, states["probability"], states["relative_area"]
    if facts.method == "den":
        return areas > max(rules.den_area, rules.den_share * areas.max())
    is_seen = states["detection_limit"] < rules.unseen_limit * states["natural_area"]
    is_alone = (probability > rules.rival).sum() == 1 and (facts.any_input or 0) > rules.certain
    return (probability > rules.certain) | (is_seen & (probability > rules.likely) & is_alone)


def _doubt(facts: InputFacts) -> Reason | None:
    if facts.cut_short:
        return Reason.CUT_SHORT
    if not facts.converged:
        return Reason.UNCONVERGED_SAMPLER
    # An input can stand in for a bad fit. Where none is wanted, a better fit would want none.
    is_unwanted = facts.any_input is not None and facts.any_input < INPUT_RULES.likely
    return None if facts.fit_converged or is_unwanted else Reason.UNCONVERGED_FIT


def statuses(states: pd.DataFrame, facts: InputFacts) -> np.ndarray:
    """Of each state: found, absent, undecided or invisible."""
    rules, is_decided = INPUT_RULES, _doubt(facts) is None
    is_limited = states.get("ruled_out", np.inf) < rules.unseen_limit * states["natural_area"]
    # A state is not cleared by its mimic's input.
    is_mimic = states["probability"].groupby(states["group"]).transform("max") > rules.likely
    is_absent = (
        (states["probability"] < rules.absent) & is_limited & ~is_mimic & (not facts.is_full)
    )
    conditions = [~states["visible"], _chosen(states, facts) & is_decided, is_absent & is_decided]
    return np.select(conditions, ["invisible", "found", "absent"], "undecided")


def judge_inputs(states: pd.DataFrame, facts: InputFacts) -> Finding:
    rules, chosen = INPUT_RULES, _chosen(states, facts)
    if doubt := _doubt(facts):
        status, reason = Status.UNDECIDED, doubt
    elif facts.any_input is None:
        status = Status.FOUND if chosen.any() else Status.UNDECIDED
        reason = Reason.SELECTED if chosen.any() else Reason.NO_TEST
    elif chosen.any():
        status, reason = Status.FOUND, Reason.TESTED
    elif facts.any_input > rules.certain:
        status, reason = Status.FOUND, Reason.UNLOCATED
    elif facts.any_input < rules.absent:
        status, reason = Status.RULED_OUT, Reason.TESTED
    else:
        status, reason = Status.UNDECIDED, Reason.WEAK_EVIDENCE
    return Finding(Question.INPUT, status, reason, tuple(states["stateId"][chosen]))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Inputs:
    problems: dict[str, Problem]  # original and augmented
    states: pd.DataFrame
    inputs: pd.DataFrame
    interactions: pd.DataFrame
    fit: pd.DataFrame  # each measurement, simulated without and with the inputs
    trajectories: pd.DataFrame
    suggestions: pd.DataFrame  # further measurements, the most useful first
    posterior: xr.Dataset  # of chain and draw, as ArviZ takes it
    facts: InputFacts
    findings: list[Finding]  # one

    @property
    def found(self) -> pd.DataFrame:
        """The rows of `states` that were found to have an input."""
        return self.states[self.states["status"] == "found"]

    @property
    def faint(self) -> list[str]:
        """The visible states on which an input of its natural size would not show."""
        limits = self.states["detection_limit"] / self.states["natural_area"]
        is_faint = limits > INPUT_RULES.faint_limit
        return list(self.states["stateId"][self.states["visible"] & is_faint])

    @property
    def mimics(self) -> list[list[str]]:
        """The groups that probably hold an input, which the data cannot place within them."""
        groups = []
        for _, group in self.states.groupby("group", sort=False):
            is_found = group["stateId"].isin(self.found["stateId"]).any()
            if len(group) > 1 and (is_found or group["probability"].sum() > INPUT_RULES.likely):
                groups.append(list(group["stateId"]))
        return groups

    def chi2(self, *, before: bool) -> float:
        """Against the sigmas of the fit without inputs."""
        design, sigma = self.problems["original"].design, self.fit["sigma_before"].to_numpy()
        y = self.fit["simulation_before" if before else "simulation"].to_numpy()
        return float(np.sum(design.noise.residuals(design.data, y, sigma) ** 2))
