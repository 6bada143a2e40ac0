import errno
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from itertools import count

import pandas as pd
import petab.v2
import pytest
import toys
from distributed import LocalCluster

import petabval as pv
from petabval.cli import main
from petabval.fitting import attempt
from petabval.runtime import write_bytes

COLUMNS = {
    "cv/ranking": "model score difference se p verdict recommended adequacy aic bic",
    "cv/scores": "model fold train_loglik test_loglik pe starts starts_at_best",
    "cv/predictions": (
        "model fold observableId simulationConditionId time measurement simulation lower upper"
        " sigma loglik undetermined"
    ),
    "cv/separation": "model rival fold delta_ts",
    "cv/estimates": "model fold parameterId estimate status",
    "hidden/states": "stateId probability area visible group",
    "hidden/inputs": "simulationConditionId stateId time mean lower upper",
    "hidden/interactions": "source target kind sign score",
    "repair/repairs": "edit reactionId reactants products modifier rate chi2 delta_bic cv_gain",
}


def petabval(*arguments):
    return main([str(argument) for argument in arguments])


def wait_for_progress(process, directory):
    logs = partial(directory.glob, ".unfinished/*.journal")
    while not any(log.read_bytes().count(b"\n") > 10 for log in logs()):
        assert process.poll() is None
        time.sleep(0.005)


def tables(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*.tsv")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cv", "missing.yaml"], "missing.yaml: there is no such file"),
        (["cv", "hog"], "hog/full"),
        (["cv", "hog/full", "--folds", "19"], "19 folds, but only 18 conditions"),
        (["cv", "hog/full", "--folds", "1"], "at least 2"),
        (["cv", "hog/full", "--holdout", "NaCl > 9"], "matches none of the 19"),
        (["cv", "hog/full", "--holdout", "NaCl > 0"], "matches every condition"),
        (
            ["cv", "hog/full", "--holdout", "NaCl > 0.5", "--folds", "2"],
            "cannot be combined with --folds",
        ),
        (["cv", "hog/full", "--stratify", "salt"], "salt is none of the columns"),
        (["cv", "hog/full", "jakstat/nominal"], "Rivals must have the same measurements"),
        (["cv", "hog/full", "hog/full"], "Two models are named"),
        (["cv", "hog/full", "--starts", "0"], "at least 1"),
        (["cv", "hog/full", "--jobs", "0"], "at least 1"),
        (["cv", "hog/full", "--repeats", "100000000"], "the limit is 500"),
        (["cv", "hog/full", "--repeats", "400"], "1,200 folds, and the limit is 1,000"),
        (["cv", "hog/full", "--by", "observable", "--seed", "-1"], "at least 0"),
        (["cv", "jakstat/nominal", "--by", "condition"], "conditions can be held out"),
        (["hidden", "jakstat/nominal", "--states", "pEpoR"], "cannot take an input"),
        (["repair", "jakstat/nominal", "--only-candidates"], "No candidate"),
        (["study", "hidden", "jakstat/nominal", "--noise", "5"], "such as 0.1 for 10 %"),
        (["problems", "nothing"], "The systems are"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, message, capsys, tmp_path, no_compile):
    assert petabval(*arguments, "--out", tmp_path / "out") == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert message in err
    assert not (tmp_path / "out").exists()


def test_help_imports_nothing_heavy():
    script = (
        "import sys, petabval.cli; petabval.cli.build_parser().format_help(); print('numpy' in"
        " sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_problems_are_listed_and_copied_but_never_overwritten(tmp_path, capsys, no_compile):
    assert petabval("problems") == 0
    assert {"hog", "jakstat", "epor", "pinene", "gprotein", "uvb", "dream6", "motifs"} == {
        line.split(":")[0] for line in capsys.readouterr().out.splitlines() if "doi:" in line
    }
    assert petabval("problems", "hog", "--out", tmp_path / "hog") == 0
    assert petabval("split", tmp_path / "hog/full.yaml", "--out", tmp_path / "folds") == 0
    (tmp_path / "hog/hog.xml").write_text("my edit")
    assert petabval("problems", "hog", "--out", tmp_path / "hog") == 2
    assert (tmp_path / "hog/hog.xml").read_text() == "my edit"


def test_check_writes_the_public_files_and_loads_whole(tmp_path, capsys, monkeypatch, short_chains):
    monkeypatch.chdir(tmp_path)
    path = toys.chain(tmp_path / "p.yaml", **toys.chain_tables(doses=(2, 4, 8), truth={"k3": 0.4}))
    assert petabval("check", path, "--jobs", 1) == 0
    assert re.match(r"Next, in p: .*something\suses\sup\sA", capsys.readouterr().out, re.S)
    (out,) = tmp_path.glob("petabval-check-*")
    for name, columns in COLUMNS.items():
        assert (
            list(pd.read_csv(out / f"{name}.tsv", sep="\t"))[: len(columns.split())]
            == columns.split()
        )
    for name in (
        "report.html",
        "hidden/posterior.nc",
        "repair/repaired/problem.yaml",
        "cv/folds/p/fold1/test/problem.yaml",
    ):
        assert (out / name).is_file()
    pv.load(out).save(tmp_path / "again")
    assert tables(tmp_path / "again") == tables(out)
    assert pv.load(out / "repair").problem is not None
    assert petabval("figures", out / "cv") == 0
    assert (out / "cv/figures/predictions.pdf").read_bytes().startswith(b"%PDF")


def test_format_2_with_several_periods_goes_through_check(shared, tmp_path, short_chains):
    source = petab.v2.Problem.from_yaml(shared / "corpus/conformance/v2/0028/_0028.yaml")
    result = pv.check(source, jobs=1, out=tmp_path)
    assert result.run["skipped"] == {}
    for folder in ("hidden/augmented", "cv/folds/*/fold1/train"):
        (path,) = tmp_path.glob(f"{folder}/problem.yaml")
        assert not petab.v2.Problem.from_yaml(path).validate().has_errors()


def test_a_directory_with_other_work_is_never_overwritten_silently(tmp_path, capsys):
    path, out = toys.chain(tmp_path / "p.yaml"), tmp_path / "out"
    assert petabval("cv", path, "--out", tmp_path, "--overwrite") == 2
    assert "holds other files" in capsys.readouterr().err
    assert petabval("cv", path, "--out", out, "--jobs", 1) == 0
    first = (out / "run.json").read_bytes()
    assert petabval("cv", path, "--out", out) == 0
    assert petabval("cv", path, "--out", out, "--folds", 2) == 2
    assert "options differ: splitter" in capsys.readouterr().err
    assert petabval("cv", toys.chain(path, seed=1), "--out", out) == 2
    assert "inputs differ: p" in capsys.readouterr().err
    assert (out / "run.json").read_bytes() == first
    (out / "notes.txt").write_text("mine")
    assert petabval("cv", path, "--out", out, "--folds", 2, "--overwrite", "--jobs", 1) == 0
    assert (out / "notes.txt").exists()
    assert not (out / "folds/p/fold3").exists()


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """Arguments that take a few seconds, and their undisturbed result."""
    folder = tmp_path_factory.mktemp("long")
    arguments = ["cv", str(toys.chain(folder / "p.yaml")), "--starts", "24"]
    assert petabval(*arguments, "--out", folder / "out", "--jobs", 1) == 0
    return arguments, tables(folder / "out")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes_to_the_same_result(long_run, tmp_path, stop):
    arguments, expected = long_run
    line = [sys.executable, "-m", "petabval", *arguments, "--out", str(tmp_path), "--jobs", "1"]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        wait_for_progress(process, tmp_path)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    with pytest.raises(pv.InputError, match="has not finished"):
        pv.load(tmp_path)
    assert petabval(*arguments, "--out", tmp_path, "--jobs", 2) == 0
    assert json.loads((tmp_path / "run.json").read_text())["resumed_tasks"] >= 5
    assert tables(tmp_path) == expected
    assert not list(tmp_path.glob(".*"))


def test_a_full_disk_loses_no_fit(long_run, tmp_path, monkeypatch, capsys):
    arguments, expected = long_run

    def full(path, content):
        if path.name == "run.json":
            return write_bytes(path, content)
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    with monkeypatch.context() as patch:
        patch.setattr("petabval.runtime.directory.write_bytes", full)
        assert petabval(*arguments, "--out", tmp_path, "--jobs", 1) == 1
    assert re.search("The disk is full.*the same command resumes", capsys.readouterr().err)
    monkeypatch.setattr("petabval.fitting.attempt.local_fit", None)  # any new fit would fail
    assert petabval(*arguments, "--out", tmp_path, "--jobs", 1) == 0
    assert tables(tmp_path) == expected


def interrupt_after(fits, patch):
    calls, local_fit = count(), attempt.local_fit

    def fit(*args, **kwargs):
        if next(calls) == fits:
            raise KeyboardInterrupt
        return local_fit(*args, **kwargs)

    patch.setattr(attempt, "local_fit", fit)


def test_an_interrupted_overwrite_keeps_the_old_result_and_resumes(long_run, tmp_path, monkeypatch):
    arguments, expected = long_run
    first = ["split", arguments[1], "--out", tmp_path]
    second = [*arguments, "--out", tmp_path, "--jobs", 1, "--overwrite"]
    assert petabval(*first) == 0
    old = tables(tmp_path)
    with monkeypatch.context() as patch:
        interrupt_after(5, patch)
        assert petabval(*second) == 1
    assert (tables(tmp_path), pv.load(tmp_path).run["command"]) == (old, "split")
    assert petabval(*first) == 0  # which must leave the other's journal alone
    assert petabval(*second) == 0
    assert (tables(tmp_path), pv.load(tmp_path).run["resumed_tasks"]) == (expected, 5)


@pytest.mark.parametrize(
    ("fits", "options", "promise"),
    [
        (0, [], ""),
        (3, [], " Finished work is kept: the same command resumes."),
        (3, ["--time-budget", 0], ""),
        (3, ["--time-budget", 500], " Work is kept up to .* with a new budget."),
    ],
)
def test_only_work_that_was_kept_is_promised(fits, options, promise, tmp_path, monkeypatch, capsys):
    interrupt_after(fits, monkeypatch)
    path = toys.chain(tmp_path / "p.yaml")
    assert petabval("cv", path, "--out", tmp_path / "out", "--jobs", 1, *options) == 1
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert re.fullmatch(f"petabval: Interrupted.{promise}", last_line)


@pytest.mark.parametrize("command", ["archive", "split"])
def test_an_error_before_any_work_promises_nothing(command, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert petabval(command, "jakstat/nominal", "--out", tmp_path / "file/out") == 1
    assert "resumes" not in capsys.readouterr().err


@pytest.fixture(scope="module")
def short_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("short")
    arguments = ["cv", toys.chain(folder / "p.yaml"), "--jobs", 1]
    assert petabval(*arguments, "--out", folder / "out") == 0
    return arguments, folder / "out"


def test_a_repeated_command_makes_a_deleted_report_again(short_run, tmp_path, monkeypatch, capsys):
    arguments, original = short_run
    out = shutil.copytree(original, tmp_path / "out")
    (out / "report.html").unlink()
    (out / "figures/folds.svg").write_text("mine")
    monkeypatch.setattr(attempt, "local_fit", None)  # any new fit would fail
    assert petabval(*arguments, "--out", out) == 0
    assert (out / "report.html").read_bytes() == (original / "report.html").read_bytes()
    assert (out / "figures/folds.svg").read_text() == "mine"
    (out / "scores.tsv").unlink()
    assert petabval(*arguments, "--out", out) == 2
    assert "Pass --overwrite" in capsys.readouterr().err


def test_figures_can_be_exported_again_and_follow_no_link(short_run, tmp_path):
    out = shutil.copytree(short_run[1], tmp_path / "out")
    assert petabval("figures", out) == petabval("figures", out) == 0
    shutil.rmtree(out / "figures")
    (tmp_path / "outside").mkdir()
    (out / "figures").symlink_to(tmp_path / "outside")
    assert petabval("figures", out) == 2
    assert not list(tmp_path.glob("outside/*.pdf"))


def test_a_time_budget_ends_the_search_and_says_so(long_run, tmp_path):
    assert petabval(*long_run[0], "--out", tmp_path, "--jobs", 1, "--time-budget", 0) == 0
    result = pv.load(tmp_path)
    assert result.scores["starts"].max() == 2
    assert "time budget" in result.run["warnings"][0]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers have a cache of their own."""
    cache = tmp_path_factory.mktemp("remote")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "env": {"PETABVAL_CACHE": str(cache)},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started
    assert list(cache.glob("*/complete"))


def test_a_cluster_gives_the_local_result_though_it_loses_a_worker(long_run, cluster, tmp_path):
    arguments, expected = long_run
    remote = ["--out", str(tmp_path), "--scheduler", cluster.scheduler_address]
    with subprocess.Popen([sys.executable, "-m", "petabval", *arguments, *remote]) as process:
        wait_for_progress(process, tmp_path)
        next(iter(cluster.workers.values())).process.process.kill()
    assert process.returncode == 0
    assert tables(tmp_path) == expected


@pytest.mark.parametrize("command", ["fit", "hidden", "repair"])
def test_every_analysis_runs_on_a_cluster(command, cluster, tmp_path, short_chains):
    path = toys.chain(tmp_path / "p.yaml", **toys.chain_tables(doses=[4], truth={"k3": 0.4}))
    words = command.split()
    line = [*words[:2], path, *words[2:]]
    assert petabval(*line, "--out", tmp_path / "here", "--jobs", 1) == 0
    assert (
        petabval(*line, "--out", tmp_path / "there", "--scheduler", cluster.scheduler_address) == 0
    )
    assert tables(tmp_path / "there") == tables(tmp_path / "here")


@pytest.mark.timeout(120)
def test_a_scheduler_without_workers_is_announced_and_its_death_is_one_message(long_run, tmp_path):
    options = ["--host", "127.0.0.1", "--port", "0", "--no-dashboard"]
    options += ["--dashboard-address", "127.0.0.1:0"]
    piped = {"stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "dask", "scheduler", *options], **piped) as dask:
        try:
            address = next(line.split()[-1] for line in dask.stderr if "Scheduler at" in line)
            remote = ["--out", str(tmp_path), "--scheduler", address]
            run = subprocess.Popen(
                [sys.executable, "-m", "petabval", *long_run[0], *remote], **piped
            )
            assert any("has no workers" in line for line in run.stderr)
        finally:
            dask.kill()
    errors = run.communicate()[1]
    assert f"The Dask scheduler at {address} was lost" in errors
    assert "Traceback" not in errors
    assert run.returncode == 1
