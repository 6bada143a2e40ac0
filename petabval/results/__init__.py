"""What every analysis shares: its result's files, and how it is run and resumed."""

from petabval.results.execution import Execution, execute
from petabval.results.options import checks_options
from petabval.results.result import Result

__all__ = ["Execution", "Result", "checks_options", "execute"]
