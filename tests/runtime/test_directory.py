import json
import os
import shutil
from dataclasses import replace
from itertools import count

import pytest
import toys

import petabval as pv
from petabval.runtime import claim, newest_result, read_record, record_bytes

pytestmark = pytest.mark.usefixtures("no_compile")


@pytest.fixture
def problem(tmp_path):
    return toys.chain(tmp_path / "p.yaml", doses=(1, 2, 3))


@pytest.fixture
def out(problem, tmp_path):
    """A finished result with three folds."""
    pv.split(problem, out=tmp_path / "out")
    return tmp_path / "out"


def overwrite(problem, out):
    return pv.split(problem, pv.StratifiedSplit(2), out=out, overwrite=True)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def edit_record(out, **changes):
    record = json.loads((out / "run.json").read_text()) | changes
    (out / "run.json").write_text(json.dumps({k: v for k, v in record.items() if v is not None}))


def test_an_untouched_result_goes_and_the_files_beside_it_stay(problem, out):
    mine = ["notes.txt", ".lock", ".journal_club", "folds/p/fold3/test/notes.txt"]
    for name in mine:
        (out / name).write_text("mine")
    overwrite(problem, out)
    assert set(contents(out)) == {*read_record(out)["files"], "run.json", *mine}
    assert all((out / name).read_text() == "mine" for name in mine)
    assert not (out / "folds/p/fold3/train").exists()


@pytest.mark.parametrize("name", ["models/p/model.xml", "folds/p/fold3/test/model.xml"])
@pytest.mark.parametrize("by_saving", [False, True])
def test_an_edited_result_is_kept_whole(problem, out, name, by_saving, capsys):
    (out / name).write_text((out / name).read_text() + "<!-- mine -->")
    before = contents(out)
    if by_saving:
        pv.split(problem, pv.StratifiedSplit(2)).save(out, overwrite=True)
    else:
        overwrite(problem, out)
    assert contents(out / "kept-1") == before
    assert str(out / "kept-1") in capsys.readouterr().err
    assert [len(pv.load(folder).folds()) for folder in (out, out / "kept-1")] == [2, 3]


@pytest.mark.parametrize("changes", [{"sha256": None, "checksum": None}, {"note": "mine"}])
def test_a_result_without_hashes_or_with_an_edited_record_is_kept_whole(problem, out, changes):
    edit_record(out, **changes)
    before = contents(out)
    overwrite(problem, out)
    assert contents(out / "kept-1") == before


@pytest.mark.parametrize("name", ["folds/p/fold3", "folds/p/fold3/test/model.xml"])
def test_a_users_file_with_a_name_that_the_result_wants_is_kept(problem, out, name):
    overwrite(problem, out)
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_text("mine")
    pv.split(problem, out=out, overwrite=True)
    assert contents(out / "kept-1") == {name: b"mine"}
    assert (out / "folds/p/fold3/test/model.xml").read_text().startswith("<?xml")


@pytest.mark.parametrize("source", ["models/p", "folds/p/fold1/train/problem.yaml", "../mine.yaml"])
def test_a_result_is_not_replaced_by_a_run_that_reads_it(out, source):
    text = (out / "models/p/problem.yaml").read_text()
    (out.parent / "mine.yaml").write_text(text.replace("model.xml", "out/models/p/model.xml"))
    for table in (out / "models/p").glob("*.tsv"):
        shutil.copy(table, out.parent)
    before = contents(out)
    with pytest.raises(pv.InputError, match="is part of the result"):
        overwrite(out / source, out)
    assert contents(out) == before


def test_saving_again_replaces_nothing_unasked(problem, out):
    (out / "layout.tsv").write_text((out / "layout.tsv").read_text() + "\n")
    before = contents(out)
    pv.load(out).save(out)
    result = pv.load(out)
    with pytest.raises(pv.InputError, match="another run of this analysis"):
        replace(result, run=result.run | {"timings": {"total": 9}}).save(out)
    assert contents(out) == before


@pytest.fixture
def outside(tmp_path):
    """A folder that must come through unchanged."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "thesis").write_text("mine")
    yield folder
    assert contents(folder) == {"thesis": b"mine"}


def test_a_record_cannot_have_files_outside_removed(problem, out, outside):
    (out / "link").symlink_to(outside)
    names = ["../outside/thesis", str(outside / "thesis"), "link/thesis"]
    run = {k: v for k, v in read_record(out).items() if k != "checksum"}
    (out / "run.json").write_bytes(record_bytes(run, dict.fromkeys(names, b"mine"), finished=True))
    overwrite(problem, out)
    assert len(pv.load(out).folds()) == 2


@pytest.mark.parametrize("with_overwrite", [False, True])
def test_links_in_a_result_are_not_written_through(problem, out, outside, with_overwrite):
    shutil.rmtree(out / "folds")
    (out / "folds").symlink_to(outside)
    for name in (".run.json.partial", ".layout.tsv.partial", "kept-1"):
        (out / name).symlink_to(outside / "thesis")
    pv.split(problem, out=out, overwrite=with_overwrite)
    assert (out / "kept-2/folds").is_symlink()
    assert (out / "folds/p/fold1/test/problem.yaml").is_file()


@pytest.mark.parametrize("name", [".unfinished", ".unfinished/lock", ".unfinished/result/folds"])
def test_links_among_unfinished_work_are_refused(problem, out, outside, name):
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).symlink_to(outside / "thesis" if name.endswith("lock") else outside)
    with pytest.raises(pv.InputError, match="symbolic link"):
        overwrite(problem, out)


def test_names_in_a_loaded_result_cannot_lead_outside(problem, out, outside, tmp_path):
    edit_record(out, problems={"models/" + "../" * 19 + str(outside): "p"})
    shutil.rmtree(out / "folds")
    with pytest.raises(pv.InputError, match="outside its own directory"):
        pv.load(out).save(tmp_path / "again")
    with pytest.raises(pv.InputError, match="outside its own directory"):
        pv.split(problem, out=out)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("edited", [False, True])
def test_a_kill_at_any_step_leaves_one_whole_result_and_the_repeat_finishes(
    edited, tmp_path, monkeypatch
):
    old = {"a.tsv": b"old", "gone/b.tsv": b"old", "same.tsv": b"same"}
    new = {"a.tsv": b"new", "part/c.tsv": b"new", "same.tsv": b"same"}

    def write(folder, name, files):
        run = {"format_version": 1, "command": "cv", "fingerprint": name}
        run |= {"inputs": {}, "options": {}, "versions": {}}
        with claim(folder, run, print, overwrite=True) as claimed:
            if not claimed.is_finished:
                claimed.commit(files | {"run.json": record_bytes(run, files, finished=True)})

    def dying(operation, steps, last):
        def step(*args, **kwargs):
            if next(steps) >= last:  # so that no cleaning up succeeds either
                raise Killed
            return operation(*args, **kwargs)

        return step

    for last in count():
        folder, steps = tmp_path / str(last), count()
        write(folder, "old", old)
        changes = {"a.tsv": b"mine", "part": b"mine too"} if edited else {}
        for name, text in changes.items():
            (folder / name).write_bytes(text)
        with monkeypatch.context() as patch:
            for name in ("replace", "rename", "unlink", "mkdir", "rmdir"):
                patch.setattr(os, name, dying(getattr(os, name), steps, last))
            try:
                write(folder, "new", new)
                break
            except Killed:
                pass
        whole = newest_result(folder)
        expected = {"old": old | changes, "new": new}[read_record(whole)["fingerprint"]]
        assert contents(whole).items() >= expected.items()
        write(folder, "new", new)
        found = contents(folder)
        assert {k: v for k, v in found.items() if not k.startswith(("kept", "run.json"))} == new
        assert {text for name, text in found.items() if name.startswith("kept")} >= {
            *changes.values()
        }
        assert edited == (folder / "kept-1").exists()
    assert last > 20
