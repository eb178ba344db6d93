import pytest

import profidb
from tests.marks import encode
from tests.subject.pictures import SIGNS, sign


@pytest.fixture(scope="session")
def things_url(databases):
    """A database with the subject channel, and a drawing of each of SIGNS. Tests copy it."""
    url = databases.create()
    with profidb.connect(url) as db:
        db.enable_channels("subject")
        for name in SIGNS:
            db.add(encode(sign(name)), key=name)
    return url


@pytest.fixture
def database_url(databases, things_url):
    url = databases.create(template=things_url)
    yield url
    databases.drop(url)
