import json
import pickle
import sqlite3
import sys
import zlib
from collections import Counter, defaultdict
from contextlib import closing

import numpy as np
import pytest
import toys

import petabval as pv
from petabval.fitting import Start
from petabval.runtime import Claim, Journal
from petabval.runtime.codec import decode, encode

MATRIX = np.random.default_rng(0).normal(size=(3, 4))


def through_json(value):
    return decode(json.loads(json.dumps(encode(value))))


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**80, -0.0, 0.1 + 0.2, np.inf, np.nan, "é\t\n", ("list", [])],
        {(1, 2): np.float64(0.1), "n": np.int8(3), 3: np.True_, None: np.str_("a")},
        [Counter(hop=2), defaultdict(float, hop=0.5)],
        MATRIX,
        MATRIX.T,
        [np.array(1.5), np.empty((0, 3)), np.array(["ok", "at bound"])],
        Start("random", MATRIX[0], MATRIX[1], np.inf, -1.0, 3),
    ],
)
def test_a_value_comes_back_with_its_types_bits_and_memory_order(value):
    def described(item):
        return repr(item), type(item), np.isfortran(item) if isinstance(item, np.ndarray) else None

    with np.printoptions(floatmode="unique"):
        assert described(through_json(value)) == described(value)


def test_a_generator_goes_on_where_it_was():
    rng = np.random.default_rng(1)
    rng.integers(10, dtype=np.uint32)  # which leaves half a word over
    again = through_json(rng)
    assert again.integers(99, size=9).tolist() == rng.integers(99, size=9).tolist()


@pytest.mark.parametrize("value", [print, np.array([None]), defaultdict(list)])
def test_what_is_not_data_cannot_be_recorded(value):
    with pytest.raises(TypeError, match="cannot keep"):
        encode(value)


@pytest.mark.parametrize(
    "data",
    [
        ["dataclass", "os", "mkdir", {"path": "ran"}],
        ["dataclass", "this", "s", {}],
        ["dataclass", "petabval.runtime.files", "write_text", {"path": "ran", "text": ""}],
        ["dataclass", "petabval.runtime.journal", "Journal", {"path": "ran"}],
        ["dataclass", "petabval.fitting.fit", "Fit", {"starts": None, "best": 1}],
        ["array", "O", [1], "C", "AAAAAAAAAAA="],
    ],
)
def test_an_entry_that_names_anything_else_counts_as_missing(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entry = b'"key"\t' + json.dumps(data).encode()
    (tmp_path / "journal").write_bytes(b"%08x\t%s" % (zlib.crc32(entry), entry))
    with closing(Journal(tmp_path / "journal")) as journal:
        assert len(journal) == 1
        with pytest.raises(KeyError):
            journal["key"]
    assert not (tmp_path / "ran").exists()
    assert "this" not in sys.modules


def test_damage_costs_only_the_entries_that_it_touches(tmp_path):
    path = tmp_path / "journal"
    with closing(Journal(path)) as journal:
        for key in "abcd":
            journal[key] = f"{key}=1234"
    path.write_bytes(path.read_bytes().replace(b"b=1234", b"b=1235")[:-2])
    with closing(Journal(path)) as journal:
        journal["e"] = None
    with closing(Journal(path)) as journal:
        assert [journal[key] for key in "ace"] == ["a=1234", "c=1234", None]
        assert len(journal) == 3


def stop_before_saving(analysis, monkeypatch):
    """Leave a full journal, and return the tables that would have been saved."""
    tables = {}

    def interrupt(self, files):
        tables.update((name, text) for name, text in files.items() if name.endswith(".tsv"))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Claim, "commit", interrupt)
        with pytest.raises(KeyboardInterrupt):
            analysis()
    return tables


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (pv.check, {}),  # with cv, hidden and repair in it
        (pv.fit, {}),
        (pv.cross_validate, {"approximate": True}),
        (pv.study_cv, {"realisations": 2}),
        (pv.study_hidden, {"cases": 1, "noise": 0.1}),
        (pv.study_repair, {"cases": 1, "noise": 0.1}),
    ],
)
def test_every_analysis_resumes_bit_for_bit(function, options, tmp_path, monkeypatch, short_chains):
    monkeypatch.setattr("petabval.report.page.Plot.render", lambda *_: b"<svg/>")  # for speed
    path = toys.chain(tmp_path / "p.yaml", **toys.chain_tables(doses=(2, 4, 8), truth={"k3": 0.4}))
    out = tmp_path / "out"

    def analysis():
        return function(path, jobs=1, out=out, **options)

    expected = stop_before_saving(analysis, monkeypatch)
    (journal,) = out.glob(".unfinished/*.journal")
    count = len(journal.read_bytes().split(b"\n")) - 1
    journal.write_bytes(journal.read_bytes()[:-1])  # the last task goes on from recorded ones
    assert analysis().run["resumed_tasks"] == count - 1 > 0
    assert {name: (out / name).read_bytes() for name in expected} == expected


class Payload:
    def __reduce__(self):
        return open, ("ran", "w")


def test_a_journal_of_pickles_is_not_run_and_does_not_block(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, out = toys.chain(tmp_path / "p.yaml"), tmp_path / "out"
    expected = stop_before_saving(lambda: pv.cross_validate(path, jobs=1, out=out), monkeypatch)
    (journal,) = out.glob(".unfinished/*.journal")
    with closing(sqlite3.connect(out / ".journal")) as database, database:
        database.execute("CREATE TABLE done (key TEXT PRIMARY KEY, result BLOB)")
        row = ("Fitting the folds/1/0/1/0", pickle.dumps(Payload()))
        database.execute("INSERT INTO done VALUES (?, ?)", row)
    journal.write_bytes((out / ".journal").read_bytes())
    assert pv.cross_validate(path, jobs=1, out=out).run["resumed_tasks"] == 0
    assert not (tmp_path / "ran").exists()
    assert (out / "scores.tsv").read_bytes() == expected["scores.tsv"]
