"""Files, folders, archives and manifests to a stream of keyed images."""

from profidb.files.entries import Entry, Failed, Item, Skipped
from profidb.files.tree import find


def walk(paths, manifest=None, coco=None):
    return find(paths)


__all__ = ["Entry", "Failed", "Item", "Skipped", "walk"]
