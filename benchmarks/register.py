"""How fast `profidb import` stores word marks, and in how much memory.

    python -m benchmarks.register --marks 1000000

It writes a file in the USPTO's format, of about 2 kB a mark, and imports it twice into a database of its own.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import click
import psycopg

import profidb
from profidb.evaluation.scratch import scratch_database

SYLLABLES = [
    start + vowel + end for start in "bcdfghklmnprstvz" for vowel in "aeiou" for end in ("", "n", "r", "x")
]
GOODS = [
    "clothing",
    "footwear",
    "computer software",
    "coffee",
    "toys",
    "retail services",
    "cosmetics",
    "pumps",
]
EVENT = (
    "<case-file-event-statement><code>NWAP</code><type>I</type><description-text>NEW APPLICATION ENTERED"
    "</description-text><date>{filed}</date><number>1</number></case-file-event-statement>\n"
)
CASE = """<case-file>
<serial-number>{serial}</serial-number><registration-number>{registration:07}</registration-number>
<transaction-date>20260420</transaction-date>
<case-file-header><filing-date>{filed}</filing-date><registration-date>{registered}</registration-date>
<status-code>{status}</status-code><status-date>20260419</status-date>
<mark-identification>{words}</mark-identification><mark-drawing-code>4</mark-drawing-code>
<standard-characters-claimed-in>T</standard-characters-claimed-in></case-file-header>
<case-file-statements>{goods}</case-file-statements>
<case-file-event-statements>{events}</case-file-event-statements>
<classifications>{classes}</classifications>
<case-file-owners><case-file-owner><party-type>10</party-type><party-name>{owner} Inc.</party-name>
<address-1>1 Main Street</address-1></case-file-owner></case-file-owners>
</case-file>
"""


def case(number: int, chance: random.Random) -> str:
    def word() -> str:
        return "".join(chance.choices(SYLLABLES, k=chance.randint(2, 3)))

    filed = date(1990, 1, 1) + timedelta(chance.randrange(13_000))
    status = chance.choice((602, 630, 700, 710, 800))
    classes = chance.sample(range(1, 46), chance.choice((1, 1, 1, 2, 3)))
    return CASE.format(
        serial=70_000_000 + number,
        registration=number + 1 if status >= 700 else 0,
        filed=f"{filed:%Y%m%d}",
        registered=f"{filed + timedelta(300):%Y%m%d}" if status >= 700 else "",
        status=status,
        words=" ".join(word() for _ in range(chance.choice((1, 1, 2)))).upper(),
        goods="".join(
            f"<case-file-statement><type-code>GS{nice:03}1</type-code>"
            f"<text>{'; '.join(chance.choices(GOODS, k=10))}</text></case-file-statement>"
            for nice in classes
        ),
        events=EVENT.format(filed=f"{filed:%Y%m%d}") * 4,
        classes="".join(
            f"<classification><international-code>{nice:03}</international-code><status-code>6</status-code>"
            f"<primary-code>{nice:03}</primary-code></classification>"
            for nice in classes
        ),
        owner=word().title(),
    )


def write_file(path: Path, marks: int, seed: int = 0) -> None:
    chance = random.Random(seed)
    with path.open("w", encoding="utf-8") as out:
        out.write("<trademark-applications-daily><application-information><file-segments><action-keys>\n")
        out.writelines(case(number, chance) for number in range(marks))
        out.write("</action-keys></file-segments></application-information></trademark-applications-daily>\n")


def timed_import(path: Path, url: str, back_file: bool) -> dict[str, float]:
    """Run the command in a process of its own, so that the peak memory is the import's alone."""
    command = [sys.executable, "-m", "profidb", "import", str(path), "--json", "--db", url]
    start = time.perf_counter()
    with subprocess.Popen([*command, *["--back-file"] * back_file], stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise click.ClickException(f"the import failed: {output[:500]!r}")
    report = json.loads(output)
    return {
        "added": report["added"],
        "unchanged": report["unchanged"],
        "seconds": round(seconds, 1),
        "records_per_second": round((report["added"] + report["unchanged"]) / seconds),
        "client_cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_memory_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }


@click.command(context_settings={"show_default": True})
@click.option("--marks", type=click.IntRange(min=1), default=100_000, help="How many word marks.")
@click.option("--back-file", is_flag=True, help="Import them as a back file, which watches do not log.")
def main(marks: int, back_file: bool) -> None:
    """Print the rate and the peak memory of a first import, indexes included, and of the same again."""
    with tempfile.TemporaryDirectory(prefix="profidb-register-") as folder, scratch_database() as url:
        with psycopg.connect(url, autocommit=True) as admin:  # as users run it
            admin.execute("ALTER SYSTEM RESET fsync")
            admin.execute("SELECT pg_reload_conf()")
        path = Path(folder, "register.xml")
        write_file(path, marks)
        with profidb.connect(url) as db:
            db.migrate()
            result = {
                "marks": marks,
                "file_mb": round(path.stat().st_size / 1e6),
                "first": timed_import(path, url, back_file),
                "again": timed_import(path, url, back_file),
                "database_mb": round(db.status().sizes["total"] / 1e6),
            }
    click.echo(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
