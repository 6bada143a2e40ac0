"""Published problems with no options but one core each, and what the commands say of them.

Usage: python benchmarks/defaults.py [repair] [cv]
"""

import sys
from concurrent.futures import ThreadPoolExecutor

from common import RESULTS, command, keep, locate

RUNS = {
    "repair": ["Fujita", "Boehm", "Crauste"],
    "cv": ["FujitaAll", "Sneyd", "Bruno", "Brannmark", "Boehm"],
}


def run(name, author):
    out = RESULTS / "defaults" / name / author
    done = command(name, locate(author), "--out", out, "--overwrite", "--jobs", 1)
    print(f"== {name} {author}: {done['cpu']:.0f} s\n{done.pop('output')}", flush=True)
    return {"command": name, "problem": author} | done


if __name__ == "__main__":
    pairs = [(name, author) for name in sys.argv[1:] or RUNS for author in RUNS[name]]
    with ThreadPoolExecutor(2) as pool:
        keep("defaults", pool.map(lambda pair: run(*pair), pairs))
