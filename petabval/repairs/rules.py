"""The numbers that decide which edit is supported."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RepairRules:
    # The best of many useless edits gains about 2 ln(their number) in BIC by chance. An edit must
    # gain this much more.
    beyond_chance: float = 2.0
    # And this much more for each level by which it is more elaborate than a rival, since there
    # are many more elaborate edits.
    per_level: float = 6.0
    same_evidence: float = 6.0  # edits this close in BIC cannot be told apart: odds of 20 to 1
    # This many edits go on to cross-validation, and any that tie with the first,
    always_confirmed: int = 3
    most_confirmed: int = 6  # up to this many, since each costs a cross-validation.

    # The cause is outside the model if a free-form input has these log posterior odds,
    decisive_input: float = 5.0
    much_more: float = 10.0  # beats the best edit by this in BIC,
    left_over: float = 0.1  # and the edit leaves this share of the misfit that the input explains.
    # The chi-square per measurement above which an edited model still misfits: errors of about
    # 1.6 times the noise.
    misfit: float = 2.5


REPAIR_RULES = RepairRules()
