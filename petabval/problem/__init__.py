"""Load, check, subset and write PEtab problems of format 1 and 2."""

from petabval.problem.load import ProblemLike, load_problem, load_rivals
from petabval.problem.problem import Problem

__all__ = ["Problem", "ProblemLike", "load_problem", "load_rivals"]
