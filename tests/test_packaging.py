import subprocess
import sys
import zipfile
from pathlib import Path

import petab_problems


def test_the_wheel_built_from_the_sdist_holds_the_problems_and_templates(tmp_path):
    root = Path(__file__).parents[1]
    subprocess.run(
        [sys.executable, "-m", "build", "--outdir", tmp_path, root], check=True, capture_output=True
    )
    names = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    data = [
        *petab_problems.ROOT.glob("*/*.*ml"),
        *petab_problems.ROOT.glob("*/*.tsv"),
        *root.glob("petabval/report/templates/*"),
    ]
    assert {"petabval/py.typed", *(path.relative_to(root).as_posix() for path in data)} <= names
    assert not any(name.startswith(("tests", "tools")) for name in names)
