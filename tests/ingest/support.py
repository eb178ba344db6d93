"""Waiting for other processes, and looking at what they stored."""

import time

import psutil

from tests.operations.support import column, half_stored, keys


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def blocked(sql):
    """The backends of this database that wait for a lock."""
    return column(
        sql,
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
    )


def whole_keys(sql):
    """The stored keys, after checking that each image is whole."""
    assert half_stored(sql) == []
    return keys(sql)


def counts(report):
    return report.added, report.updated, report.unchanged, len(report.failed), len(report.skipped)


def reasons(report):
    """File name to reason."""
    return {problem.path.rpartition("/")[2]: problem.reason for problem in report.failed}
