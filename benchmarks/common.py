"""What the benchmarks share: where problems are, and how results are kept."""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import pandas as pd

RESULTS = Path(os.environ.get("PETABVAL_RESULTS", "results"))
PUBLISHED = Path(os.environ.get("PETABVAL_SHARED", "../shared"), "corpus", "published")


def locate(name):
    """The YAML of a corpus problem by its first author, or of a bundled problem."""
    from petabval.problem.load import locate as bundled

    if name == "FujitaAll":
        return next(PUBLISHED.glob("Fujita*/test_data/input_all_*.yaml"))
    folder = next(PUBLISHED.glob(f"{name}_*"), None)
    return folder / f"{folder.name}.yaml" if folder else bundled(name)


def unpacked(name):
    """The folder of one of the corpus's archives."""
    if not (RESULTS / name).exists():
        with tarfile.open(PUBLISHED.parent / f"{name}.tar.xz") as archive:
            archive.extractall(RESULTS, filter="data")
    return RESULTS / name


def keep(name, rows):
    """Write a table to the results folder, and print it."""
    table = pd.DataFrame(rows)
    RESULTS.mkdir(parents=True, exist_ok=True)
    table.to_csv(RESULTS / f"{name}.tsv", sep="\t", index=False)
    print(table.to_string(index=False, float_format="{:.4g}".format), flush=True)
    return table


def resumable(name, function, cases, jobs=2):
    """A row for each case, which is a dictionary of arguments. Finished ones are not run again."""
    RESULTS.mkdir(parents=True, exist_ok=True)
    log = RESULTS / f"{name}.jsonl"
    log.touch()

    def kept(case):
        rows = map(json.loads, log.read_text().splitlines())
        return next((row for row in rows if case.items() <= row.items()), None)

    with ProcessPoolExecutor(jobs) as pool:
        running = {pool.submit(function, **case): case for case in cases if not kept(case)}
        for future in as_completed(running):
            line = json.dumps(running[future] | future.result())
            with log.open("a") as file:
                print(line, file=file)
            print(line[:300], flush=True)
    return pd.DataFrame(map(kept, cases))


def options_for(kinds):
    """A parser for a benchmark that has several kinds of run."""
    parser = argparse.ArgumentParser()
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("problems", nargs="*")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--first", type=int, help="only so many of the cases")
    return parser


def command(*arguments, cache=None, timeout=None):
    """Run petabval. The memory is that of its largest process, the compiler included."""
    environment = os.environ | ({"PETABVAL_CACHE": str(cache)} if cache else {})
    began = time.time()
    line = [sys.executable, "-m", "petabval", *map(str, arguments)]
    limited = ["timeout", str(timeout), *line] if timeout else line
    with subprocess.Popen(
        limited, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        output = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    return {
        "status": os.waitstatus_to_exitcode(status),
        "seconds": time.time() - began,
        "cpu": usage.ru_utime + usage.ru_stime,
        "megabytes": usage.ru_maxrss / 1024,
        "output": output,
    }
