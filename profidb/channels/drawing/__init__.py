"""From pixels to a description: segment, measure, group into parts, embed. Knows no database."""

from typing import Any

CEILING_CONSTANTS = """
    SELECT jsonb_object_agg(name, profidb._weight(name)) FROM unnest('{
        upright, upright_floor, turned, turned_floor, layout, layout_floor, layout_support, pcv, sizing,
        copy, copy_reach, temperature}'::text[]) AS name
"""


def ceilings(queries: list[Any], marks: list[Any], constants: dict[str, float]) -> Any:
    from profidb.channels.drawing.bounds import highest_scores  # it loads numpy

    return highest_scores(queries, marks, constants)
