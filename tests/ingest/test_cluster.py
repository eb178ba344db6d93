import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from profidb.errors import ExtractorError, InvalidArgumentError
from profidb.ingest.opening import open_extractor
from tests import marks
from tests.ingest.support import counts, reasons, until, whole_keys

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def test_a_cluster_loads_everything_though_a_worker_is_killed(db, sql, traps, start, tmp_path, monkeypatch):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": tmp_path}
    meeting = tmp_path / "scheduler.json"
    dask = ("-m", "distributed.cli.dask_scheduler", "--port", 0)
    start(*dask, *LOOPBACK, "--scheduler-file", meeting, **quiet)
    dask = ("-m", "distributed.cli.dask_worker", "--no-nanny", "--nthreads", 1, "--local-directory", tmp_path)
    workers = [start(*dask, *LOOPBACK, "--scheduler-file", meeting, **quiet) for _ in range(2)]
    address = json.loads(until(lambda: meeting.exists() and meeting.read_text()))["address"]
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)

    paths = marks.write_marks(tmp_path / "in", 50, size=64)
    paths[20].write_bytes(marks.png(20) + b" gate")
    paths[40].write_bytes(marks.blank())
    with ThreadPoolExecutor() as threads:
        load = threads.submit(db.add_many, paths, scheduler=address)
        victim = psutil.Process(until(traps.stuck)[0]).ppid()
        next(worker for worker in workers if worker.pid == victim).kill()
        until(lambda: len(traps.stuck()) == 2)  # the other worker has taken over
        traps.open_gate()
        report = load.result()

    assert counts(report) == (49, 0, 0, 1, 0)
    assert reasons(report) == {"mark-040.png": "no shapes found"}
    assert len(whole_keys(sql)) == 49
    assert db.search(paths[20], k=1)[0].key == "mark-020.png"

    monkeypatch.setattr("profidb.ingest.cluster.EXTRACTOR_VERSION", 0)
    with pytest.raises(ExtractorError, match="and the client 0"):
        db.add_many(paths, scheduler=address)


@pytest.mark.parametrize("address", ["", "nonsense", "tpc://127.0.0.1:1"])
def test_a_malformed_address_is_a_usage_error(address):
    with pytest.raises(InvalidArgumentError, match="tcp://host:8786"):
        open_extractor(None, address)
