"""From the scores to the findings on each model, and the one to recommend."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from petabval.findings import Finding, Question, Reason, Status
from petabval.fitting import summary_row
from petabval.validation.adequacy import assess
from petabval.validation.comparison import (
    Standing,
    Unit,
    compare,
    comparison_blocks,
    recommend,
    top_model,
)
from petabval.validation.misfit import Check
from petabval.validation.scoring import Scoring

VERDICTS = {Status.FOUND: "worse", Status.RULED_OUT: "tied", Status.UNDECIDED: "undecided"}
ADEQUACY = {Status.FOUND: "poor", Status.RULED_OUT: "predicts", Status.UNDECIDED: "undecided"}


@dataclass(frozen=True)
class Ranking:
    table: pd.DataFrame  # the top model first
    checks: pd.DataFrame
    findings: list[Finding]
    unit: Unit


def rank(
    scoring: Scoring,
    checks_of_fits: Sequence[list[Check]],
    charges: Mapping[str, float],
    *,
    cut_short: bool,
) -> Ranking:
    """`charges` are for models that were chosen with the held-out data in view."""
    models, names = range(len(scoring.problems)), [problem.name for problem in scoring.problems]
    design, rows = scoring.problems[0].design, scoring.rows[scoring.scored]
    adequacies = [assess(scoring, m, checks_of_fits[m]) for m in models]
    plain, charged = [scoring.evidence(m) for m in models], [charges.get(n, 0.0) for n in names]
    evidence = [
        replace(own, score=own.score - charge / max(len(rows), 1))
        for own, charge in zip(plain, charged, strict=True)
    ]
    top_misfits = adequacies[top_model(evidence)].misfits
    blocks, unit = comparison_blocks(design, rows, len(models), top_misfits=top_misfits)
    comparisons = compare(evidence, blocks)
    wholes = [summary_row(outcome.whole, outcome.full_fit) for outcome in scoring.outcomes]
    sizes = [int(outcome.whole.free.sum()) for outcome in scoring.outcomes]
    standings = [Standing(sizes[m], adequacies[m].is_poor, wholes[m]["bic"]) for m in models]
    recommended = recommend(evidence, blocks, standings)
    unfinished = Reason.CUT_SHORT if cut_short else None
    table, checks, findings = [], [], []
    for m in sorted(models, key=lambda m: evidence[m].merit, reverse=True):
        name, whole, comparison = names[m], wholes[m], comparisons[m]
        adequacy, verdict = adequacies[m], "best"
        if not comparison.is_top:
            doubt = unfinished or comparison.doubt
            findings.append(Finding.of(Question.WORSE, name, found=comparison.worse, doubt=doubt))
            verdict = VERDICTS[findings[-1].status]
        doubt = unfinished or adequacy.doubt
        findings.append(Finding.of(Question.MISFIT, name, found=adequacy.misfits, doubt=doubt))
        checks += [{"model": name, **asdict(check)} for check in adequacy.checks]
        table.append(
            {
                "model": name,
                "score": plain[m].score.sum(),
                "difference": comparison.difference,
                "se": comparison.se,
                "p": comparison.p,
                "verdict": verdict,
                "recommended": m == recommended,
                "adequacy": ADEQUACY[findings[-1].status],
                "aic": whole["aic"],
                "bic": whole["bic"],
                "parameters": sizes[m],
                "tested": len(np.unique(scoring.rows[scoring.tested(m)])) / len(design.rows),
                "search_charge": charged[m],
            }
        )
    return Ranking(pd.DataFrame(table), pd.DataFrame(checks), findings, unit)
