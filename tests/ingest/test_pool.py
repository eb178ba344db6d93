import itertools
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest
import threadpoolctl

from profidb.errors import ExtractorError, ImageError, NoShapesError
from profidb.ingest import child, extractor
from profidb.ingest.extraction import Job, extract
from profidb.ingest.pool import Pool
from tests import marks
from tests.ingest.support import is_gone, until


@pytest.fixture(scope="module")
def shared():
    with Pool(2) as shared:
        yield shared


def test_outcomes_come_in_order_and_equal_those_made_in_process(shared):
    jobs = [Job(marks.png(1)), Job(marks.blank()), "not a job", Job(b"text"), Job(marks.png(2))]
    tags, outcomes = zip(*shared.map(enumerate(jobs)), strict=True)
    assert tags == (0, 1, 2, 3, 4)
    assert [type(outcome) for outcome in outcomes] == [bytes, NoShapesError, str, ImageError, bytes]
    assert orjson.loads(outcomes[4]) == extract(jobs[4])


def test_threads_share_a_pool(shared):
    def size_of(side):
        return orjson.loads(shared.submit(Job(marks.png(1, side))).result())["width"]

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(size_of, range(100, 112))) == list(range(100, 112))


def test_children_compute_on_one_thread(shared):
    libraries = shared.call(threadpoolctl.threadpool_info).result()
    assert {library["num_threads"] for library in libraries} == {1}
    assert shared.call(eval, "__import__('cv2').getNumThreads()").result() == 1


@pytest.mark.parametrize(("size", "most"), [(1, 21), (1000, 6)])
def test_reading_ahead_is_bounded_by_count_and_by_bytes(shared, monkeypatch, size, most):
    monkeypatch.setattr(extractor, "IMAGES_AHEAD", 20)
    monkeypatch.setattr(extractor, "BYTES_AHEAD", 5000)
    taken = itertools.count()
    next(shared.map((next(taken), Job(b"x" * size)) for _ in range(1000)))
    assert next(taken) == most


def test_a_child_killed_from_outside_fails_no_image(traps):
    with Pool(1) as one:
        future = one.submit(Job(marks.png(1) + b" gate"))
        os.kill(until(traps.stuck)[0], signal.SIGKILL)
        traps.open_gate()
        assert orjson.loads(future.result())["objects"]


def test_a_hang_ends_at_the_time_limit(traps, monkeypatch):
    with Pool(1) as one:
        with monkeypatch.context() as patch:
            patch.setattr(child, "TIME_LIMIT", 0.2)
            with pytest.raises(ImageError, match=r"took more than 0\.2 seconds"):
                one.submit(Job(b"a hang")).result()
        assert orjson.loads(one.submit(Job(marks.png(1))).result())["objects"]


def test_closing_does_not_wait_for_a_hang(traps):
    with Pool(1) as one:
        one.submit(Job(b"a hang"))
        [pid] = until(traps.stuck)
    assert is_gone(pid)


def test_a_broken_installation_is_not_blamed_on_an_image(tmp_path, monkeypatch):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1')")
    monkeypatch.syspath_prepend(tmp_path)
    with Pool(1) as one, pytest.raises(ExtractorError, match="could not start"):
        list(one.map([(1, Job(marks.png(1)))]))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a stuck child lasts until its time limit")
def test_a_script_needs_no_main_guard_and_its_stuck_child_dies_with_it(traps, start, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "from profidb.loading import loader, reindex, worker\n"
        "print('ran', 'numpy' in sys.modules, file=sys.stderr)\n"
        "worker.Pool(1).submit(worker.Job(b'a hang')).result()\n"
    )
    parent = start(script)
    [pid] = until(traps.stuck)
    parent.kill()
    until(lambda: is_gone(pid), seconds=child.TIME_LIMIT / 2)
    assert parent.communicate()[1] == "ran False\n"
