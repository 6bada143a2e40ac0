"""Bring the record and the tables of a saved result to the present format, a step at a time.

The files themselves are never changed.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from petabval.findings import Finding, Question, Reason, Status
from petabval.hidden import InputFacts, judge_inputs, statuses
from petabval.repairs import StepFacts, judge_repairs
from petabval.results.records import findings_record
from petabval.runtime import FORMAT_VERSION, Record

Tables = dict[str, pd.DataFrame]


def migrate(record: Record, tables: Tables) -> None:
    for version in range(record["format_version"], FORMAT_VERSION):
        _STEPS[version](record, tables)
        record["format_version"] = version + 1


def _from_format_1(record: Record, tables: Tables) -> None:
    """It has no findings, so they are made from what it says of how each search ended."""
    cut_short = any(text.startswith("The time budget") for text in record["warnings"])
    record |= {"failures": {}, "rules": {}, "optimizers": []}
    match record["command"]:
        case "cv":
            _add_full_fits(tables)
            record["findings"] = findings_record(_validation(record, tables, cut_short))
        case "hidden":
            record["hidden"]["cut_short"] = cut_short
            states = tables["states"].assign(natural_area=1.0)
            finding = judge_inputs(states, InputFacts(**record["hidden"]))
            record["findings"] = findings_record([finding])
        case "repair":
            record["findings"] = findings_record(_repair(record, tables, cut_short))
        case "check":
            questions = {"hidden": Question.INPUT, "repair": Question.EDIT}
            record["findings"] = findings_record(
                Finding(questions[name], Status.UNDECIDED, Reason.SKIPPED, error=error)
                for name, error in record["skipped"].items()
            )
        case "study hidden":
            cases = tables["cases"]
            share = cases["area"] / cases.groupby(["method", "noise", "case"])["area"].transform(
                "max"
            )
            selected = (share > 0.5) & (cases["relative_area"] > 0.05)
            # By the rule that its summary was counted with.
            cases["found"] = np.where(
                cases["method"] == "bden", cases["probability"] > 0.5, selected
            )
            tables["summary"]["undecided"] = np.nan
        case "study repair":
            tables["cases"]["found"] = tables["summary"]["found"] = np.nan
        case "study cv":
            tables["cases"]["recommended"] = tables["summary"]["recommended"] = np.nan


def _add_full_fits(tables: Tables) -> None:
    """It kept their starts alone, and called a fit converged if any two agreed."""
    starts = tables["starts"]
    starts["search"] = starts.groupby(["model", "fold"]).cumcount()
    fits = starts[starts["fold"] == "all"].groupby("model", sort=False)
    agreeing = fits["value"].agg(lambda values: (values <= values.min() + 0.3).sum())
    ranking = tables["ranking"].set_index("model")
    summary = {"loglik": fits["loglik"].first(), "objective": np.nan, "converged": agreeing > 1}
    summary |= {"starts": fits.size(), "aic": ranking["aic"], "bic": ranking["bic"]}
    summary |= {"searches": np.nan, "searches_at_best": np.nan}
    tables["summary"] = pd.DataFrame(summary).rename_axis("model").reset_index()
    tables["full_estimates"] = tables["estimates"].drop(columns="fold").iloc[:0]
    tables["fit"] = tables["predictions"][["model", "simulation", "sigma"]].iloc[:0]


def _validation(record: Record, tables: Tables, cut_short: bool) -> list[Finding]:
    record["cv"] = {key: record.pop(key) for key in ("approximate", "tested_over_experiments")}
    record["cv"]["by"] = record["split"]["by"]
    record["rules"] = {"validation": {"alpha": 0.05, "margin": 4.0}}
    reasons = {
        "simulation": Reason.FAILED_SIMULATION,
        "converge": Reason.UNCONVERGED_FIT,
        "equally": Reason.EQUAL_FITS,
        "too few": Reason.TOO_FEW_DATA,
    }
    unfinished, findings = Reason.CUT_SHORT if cut_short else None, []
    for row in tables["ranking"].itertuples():
        if row.verdict != "best":
            doubt = unfinished or next((v for k, v in reasons.items() if k in row.reason), None)
            worse = row.verdict == "worse"
            findings.append(Finding.of(Question.WORSE, row.model, found=worse, doubt=doubt))
        doubt, folds = unfinished, tables["scores"][tables["scores"]["model"] == row.model]
        if doubt is None and row.adequacy == "undecided":
            doubt = Reason.UNDETERMINED if folds["converged"].all() else Reason.UNCONVERGED_FIT
            doubt = Reason.FAILED_SIMULATION if folds["failed_rows"].any() else doubt
        poor = row.adequacy == "poor"
        findings.append(Finding.of(Question.MISFIT, row.model, found=poor, doubt=doubt))
    return findings


def _repair(record: Record, tables: Tables, cut_short: bool) -> list[Finding]:
    facts = record["repair"]
    record["split"] = {"by": facts.pop("by"), "notes": facts.pop("split")}
    for step in facts["steps"]:
        step |= {f"outside_{k}": v for k, v in (step.pop("outside") or {}).items()}
        step["cut_short"] |= cut_short
    steps = [StepFacts(**step) for step in facts["steps"]]
    findings, made = judge_repairs(tables["candidates"], steps), tables["repairs"]
    if len(made) and made.drop_duplicates("step")["chi2"].iloc[-1] > 2.5 * len(tables["fit"]):
        findings.append(Finding.of(Question.MISFIT, found=True))
    return findings


def _from_format_2(record: Record, tables: Tables) -> None:
    """Its scores are plug-in ones, and its checks name no place."""
    for name in ("repairs", "candidates") if record["command"] == "repair" else ():
        edits = tables[name]  # none was checked for the misfit that it leaves
        tables[name] = edits.assign(
            target=edits["reactionId"],
            mends=False,
            evidence=np.nan,
            candidate=edits["description"],
            advice=[f"Make the edit {text}." for text in edits["description"]],
        )
    if record["command"] == "hidden":  # no size of input was ruled out, so no state is absent
        states = tables["states"].assign(natural_area=1.0)
        if record["hidden"]["method"] == "bden":
            states = states.assign(ruled_out=np.nan, conditions="")
        tables["states"] = states.assign(status=statuses(states, InputFacts(**record["hidden"])))
    if record["command"] == "study cv":
        tables["subsets"]["predictive"] = tables["cases"]["predictive"] = np.nan
        tables["cases"]["wrong_by_predictive"] = tables["summary"]["wrong_by_predictive"] = np.nan
    if record["command"] != "cv":
        return
    over = "experiment" if record["cv"].pop("tested_over_experiments") else "block"
    record["cv"] |= {"compared_over": over, "is_plug_in": True}
    own = {name: f"measurement_{name}" for name in ("predictive", "tested", "rests_on")}
    rows = tables["predictions"].rename(columns=own)
    tested = rows["loglik"].notna() & rows["simulation"].notna() & ~rows["undetermined"]
    tables["predictions"] = rows.assign(predictive=np.nan, tested=tested, rests_on="")
    tables["scores"]["predictive"] = np.nan
    tables["ranking"] = tables["ranking"].assign(tested=np.nan, search_charge=0.0)
    place = {"observableId": "", "simulationConditionId": "", "time": np.nan}
    tables["adequacy"] = tables["adequacy"].assign(**place)


_STEPS: dict[int, Callable[[Record, Tables], None]] = {1: _from_format_1, 2: _from_format_2}
