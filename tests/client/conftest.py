import asyncio
import inspect

import pytest

import profidb
from tests import marks


class Awaited:
    """An AsyncClient behind blocking calls, so that one test covers both clients."""

    def __init__(self, client, runner):
        self._client, self._runner = client, runner

    def __getattr__(self, name):
        attribute = getattr(self._client, name)
        if not inspect.iscoroutinefunction(attribute):
            return attribute
        return lambda *args, **kwargs: self._runner.run(attribute(*args, **kwargs))


@pytest.fixture(params=["blocking", "async"])
def either(request, database_url):
    """Each of the two clients in turn, on an empty database."""
    if request.param == "blocking":
        yield request.getfixturevalue("db")
        return

    async def connect():
        return await profidb.connect_async(database_url)

    with asyncio.Runner() as runner:
        client = Awaited(runner.run(connect()), runner)
        yield client
        client.close()


@pytest.fixture(scope="package")
def collection_url(databases):
    """Twelve marks, m00 to m11, in Nice classes 1 to 3. Tests leave it as it is."""
    url = databases.create()
    with profidb.connect(url) as db:
        for seed in range(12):
            db.add(marks.png(seed), f"m{seed:02}", {"nice": [1 + seed % 3]})
    return url


@pytest.fixture
def collection(collection_url):
    with profidb.connect(collection_url) as db:
        yield db
