"""Load, check, subset and write PEtab problems of format 1 and 2."""

from petabval.problem.archive import write_omex
from petabval.problem.config import read_yaml
from petabval.problem.design import Changes, Design, Parameter, Period, Protocol
from petabval.problem.grammar import to_formula
from petabval.problem.load import ProblemLike, load_problem, load_rivals, read_problem
from petabval.problem.noise.family import Derivatives
from petabval.problem.noise.model import NORMAL, Noise
from petabval.problem.noise.scales import LOG_FACTORS, Scales
from petabval.problem.noise.student import Student
from petabval.problem.priors import FAMILIES, Prior
from petabval.problem.problem import Problem
from petabval.problem.rivals import align

__all__ = [
    "FAMILIES",
    "LOG_FACTORS",
    "NORMAL",
    "Changes",
    "Derivatives",
    "Design",
    "Noise",
    "Parameter",
    "Period",
    "Prior",
    "Problem",
    "ProblemLike",
    "Protocol",
    "Scales",
    "Student",
    "align",
    "cells",
    "censoring",
    "load_problem",
    "load_rivals",
    "read_problem",
    "read_yaml",
    "to_formula",
    "write_omex",
]
