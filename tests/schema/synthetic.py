"""Made-up descriptions with the extractor's vector sizes, so that thousands load in a second or two."""

import copy
import functools
import json

import numpy as np

from profidb.channels.drawing.describe import describe
from profidb.decoding import decode
from tests import marks

BIASES = ("upright_bias", "turned_bias", "layout_bias")
LAYOUT = ("spectrum", "pcv", "sizing")
FREEDOM = 6  # few, so that near neighbours stand out as they do among drawings


@functools.cache
def _model():
    return describe(decode(marks.png(1)))


@functools.cache
def _basis(name, size):
    return np.random.default_rng(list(name.encode())).normal(size=(FREEDOM, size))


def part(seed, noise=0.0, layout=True):
    """The same seed gives the same part, and `noise` a near one."""
    made = dict(_model()["parts"][0], objects=[], **dict.fromkeys(BIASES, -2))
    place = np.random.default_rng(seed).normal(size=FREEDOM) + noise
    for name, model in made.items():
        if isinstance(model, list) and name not in ("objects", "box"):
            vector = place @ _basis(name, len(model))
            vector *= np.linalg.norm(model) / np.linalg.norm(vector)
            made[name] = vector.round(0 if isinstance(model[0], int) else 2).tolist()
    return made if layout else made | dict.fromkeys(LAYOUT)


def subgraph(source, seed):
    """The shape of the part `source` with the layout of the part `seed`."""
    return part(source) | {name: part(seed)[name] for name in LAYOUT} | {"kind": "subgraph"}


def description(*parts, signature=None):
    """Of parts or their seeds; the first is the whole mark."""
    made = [part(given) if isinstance(given, int) else copy.copy(given) for given in parts]
    for number, inner in enumerate(made[1:], 1):
        inner.update(dict.fromkeys(BIASES, -3), share=0.5, box=[number, 0, number + 50, 50])
        if inner["kind"] == "whole":
            inner["kind"] = "cluster"
    return _model() | {"objects": [], "parts": made, "signature": signature or {"circle": 3}}


def store(sql, descriptions, metadata=None):
    """Store {key: description} in one call; `metadata` is {key: metadata}."""
    keys = list(descriptions)
    sql.execute(
        """SELECT count(*) FROM profidb._store(ARRAY(
               SELECT (key, metadata, 'pixels', description, false)::profidb._entry
               FROM unnest(%b::text[], %b::text[]::jsonb[], %b::text[]::json[])
                   AS e (key, metadata, description)))""",
        [
            keys,
            [json.dumps((metadata or {}).get(key, {})) for key in keys],
            [json.dumps(descriptions[key]) for key in keys],
        ],
    )


def search(sql, query, **options):
    """Rows of (key, score, metadata, evidence), by a stored key or a description."""
    function = "search(%s::text" if isinstance(query, str) else "search_by(%s::jsonb"
    types = {"k": "integer", "mode": "text", "threshold": "integer", "filter": "jsonb", "exact": "boolean"}
    named = "".join(f", {name} => %s::{types[name]}" for name in options)
    values = [json.dumps(value) if name == "filter" else value for name, value in options.items()]
    first = query if isinstance(query, str) else json.dumps(query)
    return sql.execute(f"SELECT * FROM profidb.{function}{named})", [first, *values]).fetchall()


def keys(rows):
    return [row[0] for row in rows]
