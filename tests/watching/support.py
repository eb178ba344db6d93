"""Watches that only copies reach, so that no test depends on tuned scores."""

import json

from tests.operations.support import column, image, value

OURS, OTHER = 1, 2  # seeds


def watch(sql, name="ours", seed=OURS, filter=None, replace=False):
    """A watch that only copies reach."""
    content, description = image(seed)
    minimum = value(sql, "SELECT score - 1e-6 FROM profidb.compare(%s, %s)", description, description)
    sql.execute(
        "SELECT profidb.watch_by(%s, %s, %s, %s, %s, %s)",
        [name, description, minimum, filter and json.dumps(filter), replace, content],
    )


def hits(sql, name=None):
    return column(sql, "SELECT key FROM profidb.watch_hits(%s)", name)


def store_words(sql, key, words, **fields):
    sql.execute("SELECT profidb.store_words(%s, %s, %s)", [key, words, json.dumps(fields)])


def unchecked(sql):
    """How many pairs of a watch and a mark a listing would have to score."""
    return value(
        sql,
        """SELECT sum(cardinality(profidb._changed_marks(
               unchecked, unseen, profidb._watched_fields(filter, owners)))) FROM profidb._watch_states()""",
    )
