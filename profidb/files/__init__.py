"""Files, folders, archives and manifests to a stream of keyed images."""

from profidb.files.coco import read_coco
from profidb.files.entries import Entry, Failed, Item, Skipped, Unmatched
from profidb.files.export import Export
from profidb.files.manifest import read_manifest
from profidb.files.rows import Row
from profidb.files.walking import walk

__all__ = [
    "Entry",
    "Export",
    "Failed",
    "Item",
    "Row",
    "Skipped",
    "Unmatched",
    "read_coco",
    "read_manifest",
    "walk",
]
