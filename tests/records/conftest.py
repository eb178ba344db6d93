import itertools

import pytest


@pytest.fixture
def bring(db, tmp_path):
    """Import files, given as {path: content}, from a folder of their own."""
    runs = itertools.count()

    def bring(files, **options):
        folder = tmp_path / f"run{next(runs)}"
        for name, content in (files if isinstance(files, dict) else {"records.xml": files}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return db.import_records(folder, workers=1, **options)

    return bring
