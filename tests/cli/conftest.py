import pytest
from click.testing import CliRunner

from profidb.cli import cli
from tests import marks


@pytest.fixture
def run(database_url, tmp_path, monkeypatch):
    """Run a command in a fresh folder, on a fresh database, and check its exit code."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROFIDB_URL", database_url)

    def run(*words, code=0, input=None):
        result = CliRunner().invoke(cli, list(map(str, words)), input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def stocked(db):
    """A client on that database, which holds m0 to m3 in Nice classes 1 to 4."""
    for seed in range(4):
        db.add(marks.png(seed), f"m{seed}", {"nice": [seed + 1]})
    return db
