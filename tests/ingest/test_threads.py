import cv2
from threadpoolctl import threadpool_info, threadpool_limits

from profidb.ingest.threads import one_thread


def settings():
    return cv2.getNumThreads(), max(p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas")


def test_the_hosts_settings_return_when_the_last_extraction_ends():
    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    with threadpool_limits(2):
        first, second = one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert cv2.getNumThreads() == 1
        second.__exit__(None, None, None)
        assert settings() == (3, 2)
    cv2.setNumThreads(before)
