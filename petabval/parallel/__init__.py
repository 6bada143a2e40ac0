"""Run independent tasks, here or on a cluster, with progress."""

from petabval.parallel.cluster import Cluster
from petabval.parallel.plans import Plan, Shared, Task, seed_for, together
from petabval.parallel.runner import Runner
from petabval.parallel.workers import one_thread

__all__ = ["Cluster", "Plan", "Runner", "Shared", "Task", "one_thread", "seed_for", "together"]
