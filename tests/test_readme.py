"""The README's examples, run as written, and the links of all pages."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests import marks
from tests.servers import scratch_server

ROOT = Path(__file__).parents[1]


def test_the_examples_run_in_order(tmp_path):
    use = (ROOT / "README.md").read_text().split("## Use")[1]
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", use, re.DOTALL))
    (tmp_path / "logos").mkdir()
    for name, seed in ("logos/acme", 1), ("logos/bolt", 2), ("new", 3):
        (tmp_path / f"{name}.png").write_bytes(marks.png(seed))
    (tmp_path / "query.png").write_bytes(marks.png(1, size=300))
    (tmp_path / "logos.csv").write_text(blocks["csv"])

    with scratch_server() as server:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | {"PROFIDB_HOME": str(server.home), "PATH": path}

        def run(command, text):
            done = subprocess.run(
                command, input=text, cwd=tmp_path, env=environment, text=True, capture_output=True
            )
            assert done.returncode == 0, done.stderr
            return re.findall(r"logos/\w+\.png|\bnew\b", done.stdout)

        assert run(["sh", "-e"], blocks["sh"])[:2] == ["logos/acme.png", "logos/bolt.png"]
        assert (tmp_path / "why.png").exists()
        first, *others = run([sys.executable], blocks["python"])
        assert (first, sorted(others)) == ("logos/acme.png", ["logos/bolt.png", "new"])
        assert sorted(run(["profidb", "db", "psql"], blocks["sql"])) == ["logos/bolt.png", "new"]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
