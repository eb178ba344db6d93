"""The --report option."""

from pathlib import Path
from typing import Any

import click

from profidb.errors import InvalidArgumentError
from profidb.report.formats import format_of


class ReportFile(click.Path):
    """A file to write a report to. It is checked before the work is done."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path: Any = super().convert(value, param, ctx)
        try:
            format_of(path)
        except InvalidArgumentError as error:
            self.fail(str(error), param, ctx)
        if not path.parent.is_dir():
            self.fail(f"there is no folder {path.parent}", param, ctx)
        return path


def report_option(help: str) -> Any:
    return click.option("--report", type=ReportFile(), help=help)
