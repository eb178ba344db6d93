import pytest
from click.testing import CliRunner
from PIL import Image

from profidb.cli import cli
from profidb.database.embedded import Server
from profidb.demo.marks import SEARCHES
from tests.servers import scratch_server


@pytest.fixture
def home(monkeypatch):
    with scratch_server() as server:
        monkeypatch.setenv("PROFIDB_HOME", str(server.home))
        yield server.home


def test_the_demo_runs_twice_and_leaves_the_users_collection_alone(
    home, tmp_path, monkeypatch, database_url, db
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROFIDB_URL", database_url)
    first, second = (CliRunner().invoke(cli, ["demo"], catch_exceptions=False) for _ in range(2))

    assert (first.exit_code, second.exit_code) == (0, 0)
    assert first.stdout == second.stdout
    assert "profidb demo --serve" in first.stderr
    assert Image.open(tmp_path / "profidb-demo.png").width > 1000
    assert db.count() == 0
    assert not Server().exists()
    assert not Server(home / "demo").running()

    # Each search must show what its caption says.
    wanted = {"kestrel": "aerolune-post", "ascenda": "stellivo", "quintal": "unisono", "vulpa-line": "vulpa"}
    for search, section in zip(SEARCHES, first.stdout.strip().split("\n\n"), strict=True):
        assert wanted[search.key] in [line.split()[1] for line in section.splitlines()[1:]]
