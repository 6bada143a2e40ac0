"""Seeded random models with switches and events, of the kinds that the SBML test suite lacks."""

import numpy as np
from builder import sbml

STATES = ["A", "B", "C"]
# Irrational, so that no measurement falls on a switch, where a simulator may take either side.
TIMES = np.sqrt(2) * np.arange(1, 15) / 2


def random_model(seed):
    """The SBML, and the values of its parameters. Those named `t...` are times."""
    rng = np.random.default_rng(seed)
    values = {name: round(rng.uniform(0.3, 1.2), 3) for name in ("k1", "k2", "k3", "dose")}
    values |= {"t_on": round(rng.uniform(1, 6), 3), "t_period": round(rng.uniform(1.5, 4), 3)}
    values["level"] = round(rng.uniform(0.1, 0.4), 3)

    def pick(*options):
        return options[rng.integers(len(options))]

    def above():
        return pick(">", ">=")

    def below():
        return pick("<", "<=")

    def timed():
        width = pick(0.02, 0.3, 1)
        return pick(
            f"time {above()} 0",
            f"time {below()} t_on",
            f"time {above()} t_on",
            f"time {above()} t_on && time {below()} t_on + {width}",
            f"abs(time - t_on) {below()} {width}",
            f"(time - t_on) * (t_on + {width} - time) {above()} 0",
            f"time - t_period * floor(time / t_period) {below()} {width}",
            f"t_period * ceil(time / t_period) - time {below()} {width}",
            f"rem(time + 0.5, t_period) {below()} {width}",
            f"sin(2 * pi * time / t_period) {above()} {pick(0.5, 0.99)}",
            f"xor(time {above()} t_on, cos(time) {below()} 0.2)",
        )

    def watched():
        return pick(f"A {above()} level", "A > 0", f"A {above()} level * (1 + sin(time))")

    # No switch acts on a state that it reads, since that could hold the state on its boundary.
    rates = {
        "A": f"piecewise(dose, {timed()}, 0) - k1 * A",
        "B": f"k1 * A * piecewise(1, {pick(timed, watched)()}, 0.2) - k2 * B",
        "C": f"k2 * B - piecewise(k3, {pick(timed, watched)()}, 0) * C",
    }
    shared = timed()
    events = [(timed(), {"A": "A + dose"}, {"priority": 10, "true_at_start": pick(True, False)})]
    for priority in rng.permutation(rng.integers(1, 4)):
        trigger = pick(shared, shared, f"({shared}) && C < 0.5", f"B {above()} level", watched())
        changes = pick({"C": "C + dose"}, {"C": "k3 * C"}, {"C": "B + time / 10"}, {"B": "B / 2"})
        options = {"persistent": pick(True, False), "early": pick(True, False)}
        events.append((trigger, changes, options | {"priority": priority}))
    start = dict.fromkeys(STATES, 0)
    return sbml("random", parameters=start | values, rates=rates, events=events), values
