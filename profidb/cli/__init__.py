"""The `profidb` command. Each subcommand is the `command` of its own module, imported when it is needed."""

import io
import os
import sys
from importlib import import_module

import click

from profidb.cli.common import printable
from profidb.errors import InvalidArgumentError, ProfidbError

# Summaries are kept here so that `profidb --help` imports none of the modules.
COMMANDS = {
    "demo": "Load sample marks, search them and save a picture of the results.",
    "add": "Add images from files, folders and zip archives.",
    "search": "Find marks like a file, a stored mark, typed words or a subject.",
    "import": "Import a trademark office's records, with their pictures.",
    "codes": "Suggest Vienna codes for a mark, or look codes up by a word.",
    "duplicates": "List groups of stored marks that are the same picture.",
    "matter": "Keep a clearance's searches, shortlist and verdicts, and report on it.",
    "explain": "Show why two marks match.",
    "describe": "Print what is extracted from an image.",
    "update": "Change the metadata of stored images.",
    "remove": "Remove stored images.",
    "teach": "Teach a class of objects from examples; list or forget classes.",
    "watch": "Watch new filings for look-alikes of your marks.",
    "serve": "Serve the workbench page and the HTTP API.",
    "evaluate": "Measure retrieval on a labelled collection.",
    "export": "Write out all marks, taught classes, watches and matters as files.",
    "restore": "Bring back all that `export` wrote.",
    "status": "Show versions, counts, sizes, the queue and the indexes.",
    "channels": "List the kinds of evidence in use, or turn them on and off.",
    "worker": "Index the images that applications enqueue.",
    "reindex": "Describe the stored pictures in the channels that are missing or out of date.",
    "migrate": "Install or upgrade the schema.",
    "extension": "Install the files that CREATE EXTENSION profidb needs.",
    "db": "Start, stop or open the embedded server.",
}


class Commands(click.Group):
    """Loads subcommands lazily and turns their errors into one line and an exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"profidb.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # --db belongs to the subcommands, but is as often typed before them.
        words = 2 if args[:1] == ["--db"] else 1 if args and args[0].startswith("--db=") else 0
        return super().parse_args(ctx, args[words : words + 1] + args[:words] + args[words + 1 :])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            hint = "".join(f" Did you mean {name!r}?" for name in get_close_matches(args[0], COMMANDS, 1))
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(COMMANDS.items())

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()  # here click still handles a closed pipe; at exit nothing does
        except BrokenPipeError:
            raise
        except (ProfidbError, OSError) as error:
            raise _failure(error) from error


def _failure(error: Exception) -> click.ClickException:
    message = str(error)
    if isinstance(error, OSError) and error.filename is not None:
        message = f"{error.filename}: {error.strerror}"
    failure = click.ClickException("\n".join(map(printable, message.split("\n"))))
    if isinstance(error, InvalidArgumentError):
        failure.exit_code = click.UsageError.exit_code  # type: ignore[misc]
    return failure


@click.group("profidb", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="profidb", message="profidb %(version)s")
def cli() -> None:
    """Look-alike search for logos and trademarks, inside PostgreSQL.

    The database is --db URL, else PROFIDB_URL, else a private server with its data under PROFIDB_HOME.
    """


def main() -> None:
    # Extraction multiplies small matrices, for which starting a thread per core costs more than it gains.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for keys that the locale has no letters for
    cli(prog_name="profidb")
