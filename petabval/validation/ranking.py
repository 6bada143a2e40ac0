"""From the scores to the findings on each model, and the one to recommend."""

from dataclasses import asdict, dataclass

import pandas as pd

from petabval.findings import Finding, Question, Reason, Status
from petabval.fitting import summary_row
from petabval.validation.adequacy import assess
from petabval.validation.comparison import compare, comparison_blocks, recommend
from petabval.validation.scoring import Scoring

VERDICTS = {Status.FOUND: "worse", Status.RULED_OUT: "tied", Status.UNDECIDED: "undecided"}
ADEQUACY = {Status.FOUND: "poor", Status.RULED_OUT: "predicts", Status.UNDECIDED: "undecided"}


@dataclass(frozen=True)
class Ranking:
    table: pd.DataFrame  # the top model first
    checks: pd.DataFrame
    findings: list[Finding]
    over_conditions: bool  # whether the test was over whole ones


def rank(scoring: Scoring, *, cut_short: bool) -> Ranking:
    models = range(len(scoring.problems))
    design, rows = scoring.problems[0].design, scoring.rows[scoring.scored]
    blocks, over_conditions = comparison_blocks(design, rows, len(models) - 1)
    evidence = [scoring.evidence(m) for m in models]
    comparisons = compare(evidence, blocks)
    sizes = [int(outcome.whole.free.sum()) for outcome in scoring.outcomes]
    recommended = recommend(evidence, comparisons, sizes)
    unfinished = Reason.CUT_SHORT if cut_short else None
    table, checks, findings = [], [], []
    for m in sorted(models, key=lambda m: (not comparisons[m].is_top, -evidence[m].score.sum())):
        name, outcome, comparison = scoring.problems[m].name, scoring.outcomes[m], comparisons[m]
        adequacy, verdict = assess(scoring, m), "best"
        if not comparison.is_top:
            doubt = unfinished or comparison.doubt
            findings.append(Finding.of(Question.WORSE, name, found=comparison.worse, doubt=doubt))
            verdict = VERDICTS[findings[-1].status]
        doubt = unfinished or adequacy.doubt
        findings.append(Finding.of(Question.MISFIT, name, found=adequacy.is_poor, doubt=doubt))
        checks += [{"model": name, **asdict(check)} for check in adequacy.checks]
        whole = summary_row(outcome.whole, outcome.full_fit)
        table.append(
            {
                "model": name,
                "score": evidence[m].score.sum(),
                "difference": comparison.difference,
                "se": comparison.se,
                "p": comparison.p,
                "verdict": verdict,
                "recommended": m == recommended,
                "adequacy": ADEQUACY[findings[-1].status],
                "aic": whole["aic"],
                "bic": whole["bic"],
                "parameters": sizes[m],
            }
        )
    typed = pd.DataFrame(checks).astype({"failed": bool, "p": float})
    return Ranking(pd.DataFrame(table), typed, findings, over_conditions)
