"""A headline claims nothing about a stage that did not finish."""

import itertools
import re
from dataclasses import replace

import pytest
import toys

import petabval as pv
from petabval.checking import Checked
from petabval.findings import Question, Reason, Status
from petabval.hidden import Effort, judge_inputs, statuses
from petabval.repairs import judge_repairs
from petabval.report import check_verdict
from petabval.runtime import Context

DONE = ("found", "ruled out")
UNFINISHED = ("skipped", "cut short", "unconverged", "failed")
CLAIMS = {
    "cv": r"as it is|predicts held-out|predicts poorly|passes the checks|is not adequate",
    "repair": r"as it is|[Mm]ake the edit|No (single )?edit (is supported|that was tried)",
    "hidden": r"as it is|look at what acts|[Nn]o hidden input|nor ruled out|\d\.\d\d\)?\.$",
}
ABSENT = {"skipped": Reason.SKIPPED, "failed": Reason.FAILED}


@pytest.fixture(scope="module")
def saved(format1):
    return pv.load(format1 / "check")


def cv_that(outcome, cv):
    doubt = {
        "cut short": Reason.CUT_SHORT,
        "unconverged": Reason.UNCONVERGED_FIT,
        "failed": Reason.FAILED_SIMULATION,
    }.get(outcome)
    misfit = pv.Finding.of(Question.MISFIT, cv.recommended, found=outcome == "found", doubt=doubt)
    others = [f for f in cv.findings if f.question is not Question.MISFIT]
    return replace(cv, findings=[misfit, *others])


def repair_that(outcome, repair, is_supported):
    """What an unfinished stage has seen so far may point either way."""
    facts = replace(
        repair.steps[0], cut_short=outcome == "cut short", fit_converged=outcome != "unconverged"
    )
    table = repair.candidates.assign(supported=repair.candidates["supported"] & is_supported)
    findings = judge_repairs(table, [facts])
    return replace(repair, candidates=table, steps=[facts], findings=findings)


def hidden_that(outcome, hidden, is_likely):
    facts = replace(
        hidden.facts,
        cut_short=outcome == "cut short",
        converged=outcome != "unconverged",
        fit_converged=True,
        any_input=float(is_likely),
    )
    states = hidden.states.assign(probability=[float(is_likely), 0.0])
    states["status"] = statuses(states, facts)
    return replace(hidden, states=states, facts=facts, findings=[judge_inputs(states, facts)])


def verdict_of(saved, outcomes, leaning):
    stages, skipped = {"cv": cv_that(outcomes["cv"], saved.cv)}, {}
    for name, question, make in (
        ("repair", Question.EDIT, repair_that),
        ("hidden", Question.INPUT, hidden_that),
    ):
        outcome = outcomes[name]
        if outcome in ABSENT:
            skipped[name] = pv.Finding(question, Status.UNDECIDED, ABSENT[outcome], error="why")
            stages[name] = None
        else:
            positive = outcome == "found" if outcome in DONE else leaning
            stages[name] = make(outcome, getattr(saved, name), positive)
    return check_verdict(Checked(skipped=skipped, **stages))


def test_every_crossing_of_the_stages_outcomes(saved):
    every, claimed = DONE + UNFINISHED, set()
    for *each, leaning in itertools.product(set(every) - {"skipped"}, every, every, (False, True)):
        outcomes = dict(zip(CLAIMS, each, strict=True))
        verdict = verdict_of(saved, outcomes, leaning)
        for stage, outcome in outcomes.items():
            # Other stages' sentences can end in a number too.
            own = [s for s in verdict if stage != "hidden" or re.search("input|Next", s)]
            claims = [sentence for sentence in own if re.search(CLAIMS[stage], sentence)]
            assert outcome in DONE or not claims, (outcomes, claims)
            claimed |= {(stage, outcome)} if claims else set()
        if "found" not in each[1:] and set(each) & set(UNFINISHED):
            assert "leaves open" in verdict[0], outcomes
        assert ("as it is" in verdict[0]) == (set(each) == {"ruled out"}), outcomes
    assert claimed == set(itertools.product(CLAIMS, DONE))  # so the patterns can match


def test_no_edit_is_ruled_out_unless_one_was_refitted(saved):
    facts = replace(saved.repair.steps[0], cut_short=False, fit_converged=True)
    (finding,) = judge_repairs(saved.repair.candidates[:0], [facts])
    assert finding.is_undecided


def leaky(tmp_path):
    return toys.chain(tmp_path / "p.yaml", **toys.chain_tables(doses=(2, 4, 8), truth={"k3": 0.4}))


def test_a_check_without_time_decides_nothing(tmp_path):
    result = pv.check(leaky(tmp_path), time_budget=0, jobs=1)
    assert {finding.reason for finding in result.findings} == {Reason.CUT_SHORT}
    assert "--time-budget" in result.verdict()[0]
    assert not re.search("|".join(CLAIMS.values()), " ".join(result.verdict()))


def test_a_check_whose_diagnoses_are_skipped_recommends_nothing(tmp_path, monkeypatch):
    def refuse(*_):
        raise pv.InputError("It is too large.")

    monkeypatch.setattr("petabval.checking.find_inputs", refuse)
    monkeypatch.setattr("petabval.checking.mend", refuse)
    result = pv.check(toys.chain(tmp_path / "p.yaml"), jobs=1, out=tmp_path / "out")
    for each in (result, pv.load(tmp_path / "out")):
        assert [f.status for f in each.findings] == ["ruled_out", "undecided", "undecided"]
        assert each.verdict()[0].startswith("The check of p leaves open whether an edit mends it")


def test_chains_of_eight_sweeps_give_a_lead_and_no_probability(tmp_path, monkeypatch):
    effort = Effort(chains=2, warm_up=4, first_round=8, most_sweeps=8)
    monkeypatch.setattr("petabval.hidden.analysis.Effort", lambda: effort)
    result = pv.find_hidden_inputs(leaky(tmp_path), jobs=1)
    assert result.findings[0].reason is Reason.UNCONVERGED_SAMPLER
    assert result.found.empty
    assert set(result.states["status"]) == {"undecided"}
    assert "undecided" in result.verdict()[0]
    assert "probability" not in " ".join(result.verdict())


def test_a_check_fits_and_searches_once_and_saves_each_stage(tmp_path, monkeypatch, short_chains):
    stages, run, saved = [], Context.run, []

    def noted(self, label, *arguments):
        stages.append(label)
        return run(self, label, *arguments)

    def interrupted(*_):
        saved.extend(sorted(p.parent.name for p in (tmp_path / "out").rglob("report.html")))
        raise KeyboardInterrupt

    monkeypatch.setattr(Context, "run", noted)
    monkeypatch.setattr("petabval.hidden.bden.choose_tether", interrupted)
    with pytest.raises(KeyboardInterrupt):
        pv.check(leaky(tmp_path), jobs=1, out=tmp_path / "out")
    assert saved == ["cv", "repair"]
    assert "A ->" in pv.load(tmp_path / "out/repair").findings[0].subjects
    assert stages.count("Fitting all data") == 1
    assert "Fitting the model as it is" not in stages
    assert stages.count("Searching for inputs") == 1
