"""The numbers that decide which edit is supported."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RepairRules:
    # The best of many useless edits gains about 2 ln(their number) in BIC by chance. An edit must
    # gain that for its own family, and this much more, since there are some twenty families.
    dull: float = 5.0  # for one that leaves the equations as they are, or only removes from them
    interesting: float = 7.0
    implausible: float = 4.0  # more still if it breaks a conserved total, or leaps a compartment
    # A new parameter may lie anywhere over decades, which with few data costs more than BIC says.
    least_per_parameter: float = 5.0
    same_evidence: float = 6.0  # edits this close in BIC cannot be told apart: odds of 20 to 1,
    far_fetched: float = 10.0  # unless one is this far behind once its family is charged for
    departure: float = 0.1  # orders a group: for each parameter that is a decade from its nominal

    # An edit must raise the held-out score by this. If the held-out rows hold under twice as much
    # of its gain they cannot confirm it, and it need only not lose as much.
    confirming_gain: float = 4.0
    most_confirmed: int = 3  # leaders are tried in turn, and each costs a cross-validation
    # The cause is outside the model if a free-form input on one state beats the edits by this.
    much_more: float = 10.0

    round_work: float = 15.0  # seconds of solver work, which the refits of one round share
    # A fold needs few, since the score refits the model with each experiment that it misses.
    fold_starts: int = 2
    fold_start_work: float = 1.0


REPAIR_RULES = RepairRules()
