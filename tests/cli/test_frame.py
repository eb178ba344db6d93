import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import click
import pytest

from profidb.cli import COMMANDS, cli
from tests import marks
from tests.servers import url_with

PROFIDB = [sys.executable, "-m", "profidb"]
NUMERICAL = {"numpy", "scipy", "cv2", "skimage", "PIL", "matplotlib"}


def imported(*words):
    """The packages that a Python process, and any that it starts, import."""
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = subprocess.run(
        [sys.executable, *words], env=environment, capture_output=True, text=True, check=True
    )
    return {line.split("|")[-1].strip().split(".")[0] for line in log.stderr.splitlines()}


def test_help_imports_no_numerical_library():
    every_help = (
        "from profidb.cli import COMMANDS, cli\n"
        "for words in [[], *([name] for name in COMMANDS)]: cli([*words, '--help'], standalone_mode=False)"
    )
    packages = imported("-c", every_help)
    assert "click" in packages
    assert not packages & NUMERICAL
    assert "psycopg" not in imported("-m", "profidb", "--help")


def test_a_search_imports_only_what_it_needs(run, stocked):
    packages = imported("-m", "profidb", "search", *marks.write_marks(Path(), 1))
    assert {"numpy", "psycopg"} <= packages
    assert not packages & {"scipy", "skimage", "matplotlib", "alembic", "rattler", "jinja2", "tqdm"}


def commands(group=cli, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield " ".join((*path, name)), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def test_every_command_and_option_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text()
    sections = {text.split("\n")[0]: text for text in manual.split("\n## ")}
    assert set(COMMANDS) <= set(sections)
    missing = []
    for path, command in commands():
        options = [param for param in command.params if isinstance(param, click.Option)]
        assert command.help, path
        assert all(option.help for option in options), path
        text = sections[path.split()[0]]
        names = [f"profidb {path}", *(option.opts[0] for option in options)]
        missing += [(path, name) for name in names if name not in text and name not in ("--db", "--json")]
    assert missing == []


def test_exit_codes_and_messages(run, databases):
    assert "Did you mean 'search'?" in run("serch", code=2).stderr
    assert "exactly one" in run("search", code=2).stderr
    assert "empty" in run("status", "--db", "", code=2).stderr
    failed = run("search", "--key", "nothing", code=1)
    assert (failed.stdout, failed.stderr.count("\n")) == ("", 1)
    assert "nothing" in failed.stderr
    bare = databases.create(migrated=False)
    for words in (["status", "--db", bare], ["--db", bare, "status"], [f"--db={bare}", "status"]):
        assert "run `profidb migrate`" in run(*words, code=1).stderr


def test_a_command_that_writes_names_its_database_without_the_password(run, stocked, sql, database_url):
    password = sql.info.password or "unused-password"
    result = run("remove", "m0", "--db", url_with(database_url, password=password))
    assert result.stderr.startswith("Database: ")
    assert sql.info.dbname in result.stderr
    assert password not in result.stderr.replace(sql.info.user, "")


@pytest.mark.parametrize("words", [["status"], ["search", "--key", "m0", "--json"]], ids=" ".join)
def test_a_closed_pipe_ends_quietly(run, stocked, words):
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run([*PROFIDB, *words], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (1, "")


def test_ctrl_c_cancels_the_search(run, stocked, sql):
    [path] = marks.write_marks(Path(), 1)
    waiting = "SELECT FROM pg_locks WHERE relation = 'profidb.parts'::regclass AND NOT granted"
    with sql.transaction():
        sql.execute("LOCK profidb.parts")
        with subprocess.Popen(
            [*PROFIDB, "search", path],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        ) as process:
            while process.poll() is None and not sql.execute(waiting).rowcount:
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].strip() == "Aborted!"
        assert not sql.execute(waiting).rowcount
