import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import loky
import pytest

from petabval.runtime import Journal, Shared, one_thread, together
from petabval.runtime.runner import Runner
from petabval.runtime.workers import _thread_pools


def doubling(start, rounds):
    value = start
    for _ in range(rounds):
        value = sum((yield [partial(int, value), partial(int, value)]))
    return value


@pytest.mark.parametrize("runner", [Runner(1), Runner(2), Runner(executor=ThreadPoolExecutor(3))])
def test_plans_get_their_own_results_on_any_executor(runner):
    assert runner.drive("", [doubling(1, 3), doubling(5, 0), doubling(3, 1)]) == [8, 5, 6]
    assert runner.run("", together([doubling(1, 3), doubling(5, 0), doubling(3, 1)])) == [8, 5, 6]


def test_a_crash_costs_only_its_own_task():
    runner = Runner(2)
    assert runner.map(
        "", [partial(abs, -1), partial(os._exit, 1), partial(abs, -3), partial(abs, -4)]
    ) == [1, None, 3, 4]
    assert any("killed its worker twice" in warning for warning in runner.warnings)


@pytest.mark.timeout(60)
def test_a_crash_is_noticed_in_a_worker_that_was_restarted_after_a_rest(monkeypatch, tmp_path):
    monkeypatch.setattr("petabval.runtime.workers._IDLE_SECONDS", 0.1)
    monkeypatch.chdir(tmp_path)  # a new directory gets new workers
    runner = Runner(2)
    assert runner.map("", [partial(abs, -1)]) == [1]
    time.sleep(2)
    assert runner.map("", [partial(os._exit, 1)]) == [None]


def test_a_worker_keeps_a_large_model():
    model = Shared(bytearray, b"x" * 10**6)

    def task():
        model.value.__imul__(400 * 10**6 // len(model.value))
        time.sleep(1.1)  # loky looks at the memory once a second
        return os.getpid()

    runner = Runner(2)
    assert runner.map("", [task]) == runner.map("", [task])


def test_a_task_that_crashes_once_is_run_again(tmp_path):
    def flaky():
        if not (tmp_path / "crashed").exists():
            (tmp_path / "crashed").touch()
            os._exit(1)
        return 7

    runner = Runner(2)
    assert runner.map("", [flaky]) == [7]
    assert runner.warnings == ["A worker died, and its task was run again."]


def test_an_error_in_a_task_is_not_swallowed():
    with pytest.raises(ZeroDivisionError):
        Runner(2).map("", [partial(divmod, 1, 0)])


def test_finished_tasks_are_not_repeated(tmp_path):
    calls = []

    def task(value):
        calls.append(value)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return value

    journal, tasks = Journal(tmp_path / "journal"), [partial(task, i) for i in range(4)]
    with pytest.raises(KeyboardInterrupt):
        Runner(journal=journal).map("stage", tasks)
    assert Runner(journal=journal).map("stage", tasks) == [0, 1, 2, 3]
    assert calls == [0, 1, 2, 2, 3]


def test_a_task_that_was_given_up_stays_so_since_later_ones_depend_on_it(tmp_path):
    journal = Journal(tmp_path / "journal")
    assert Runner(2, journal=journal).map("stage", [partial(os._exit, 1)]) == [None]
    resumed = Runner(journal=journal)
    assert resumed.map("stage", [int]) == [None]
    assert resumed.warnings == ["A task killed its worker twice, and was given up."]


def test_threads_do_not_share_workers():
    both = threading.Barrier(2)

    def run(tasks):
        runner = Runner(2)
        both.wait()
        return runner.map("", tasks)

    with ThreadPoolExecutor(2) as threads:
        failing = threads.submit(run, [partial(divmod, 1, 0)])
        working = threads.submit(run, [partial(time.sleep, 0.2)] * 4 + [partial(abs, -1)])
    assert working.result() == [None] * 4 + [1]
    assert isinstance(failing.exception(), ZeroDivisionError)


def test_blas_has_one_thread_until_the_last_run_ends():
    def threads():
        return {pool["num_threads"] for pool in _thread_pools().select(user_api="blas").info()}

    first, second = one_thread(), one_thread()
    with _thread_pools().limit(limits=2):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}


def test_there_are_no_more_local_workers_than_cores():
    assert Runner(10_000).jobs == loky.cpu_count()
