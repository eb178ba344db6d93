import pytest
from click.testing import CliRunner
from PIL import Image

import profidb
from profidb.cli import cli
from profidb.database.embedded import Server
from profidb.demo.marks import SEARCHES
from tests.servers import scratch_server


@pytest.fixture
def home(monkeypatch):
    with scratch_server() as server:
        monkeypatch.setenv("PROFIDB_HOME", str(server.home))
        yield server.home


def test_the_demo_starts_afresh_shows_every_channel_and_leaves_the_users_collection_alone(
    home, tmp_path, monkeypatch, database_url, db
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROFIDB_URL", database_url)
    with profidb.connect(Server(home / "demo").create_database("demo")) as earlier:
        earlier.add(key="left-over", words="Brewlin")

    result = CliRunner().invoke(cli, ["demo"], catch_exceptions=False)

    assert result.exit_code == 0
    assert "left-over" not in result.stdout
    assert "profidb demo --serve" in result.stderr
    assert Image.open(tmp_path / "profidb-demo.png").width > 1000
    assert db.count() == 0
    assert not Server().exists()
    assert not Server(home / "demo").running()

    # Each search must show what its caption says.
    wanted = {
        "kestrel": {"aerolune-post"},
        "ascenda": {"stellivo"},
        "vulpa-line": {"vulpa"},
        "Brewlin": {"brewlyn", "brulin-coffee"},
        "nomiq": {"nomik"},
        "windlark": {"marivo"},
        "tidewick": {"marivo"},
    }
    for search, section in zip(SEARCHES, result.stdout.strip().split("\n\n"), strict=True):
        assert wanted[search.name] <= {line.split()[1] for line in section.splitlines()[1:]}
