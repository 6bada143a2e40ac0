"""From a misfit to the reaction that mends it: candidates, screening, refits and confirmation."""

from petabval.repairs.analysis import repair
from petabval.repairs.result import Repair

__all__ = ["Repair", "repair"]
