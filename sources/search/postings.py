"""Which passages hold a term. Only this differs between the databases: ranking is the same code on both.

Numbers come back joined into one string, which is many times quicker to read than a row for each.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db import connection
from numpy.typing import NDArray

Numbers = NDArray[np.int64]


class Postings(NamedTuple):
    passages: Numbers
    records: Numbers
    lengths: Numbers
    counts: Numbers


class Census(NamedTuple):
    passages: int
    mean_length: float
    # It changes whenever the set of vectors does.
    vectors: tuple[int, int]


def columns(expressions: Sequence[str], source: str, values: Sequence[Any]) -> list[Numbers]:
    """An array for each whole-number expression."""
    join = "group_concat({})" if connection.vendor == "sqlite" else "string_agg(({})::text, ',')"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(map(join.format, expressions))} FROM {source}", values)
        return [np.fromstring(joined or "", dtype=np.int64, sep=",") for joined in cursor.fetchone()]


def narrow_rows() -> str:
    """The table as `p`, read through its small index where the planner must be told."""
    return "search_passage p" + (" INDEXED BY search_passage_ranking" if connection.vendor == "sqlite" else "")


def census(embedder: int) -> Census:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*), avg(length), count(*) FILTER (WHERE embedder = %s),"
            f" sum(stamp + id) FILTER (WHERE embedder = %s) FROM {narrow_rows()}",
            [embedder, embedder],
        )
        count, length, embedded, stamps = cursor.fetchone()
    return Census(count, float(length or 1), (embedded, int(stamps or 0)))


# The subquery hides the terms from the planner, which would otherwise scan the table when there are many.
_POSTGRES = "search_passage p WHERE words @@ (SELECT %s::tsquery)"
_FACTS = ["p.id", "p.record", "p.length"]


def exactly(term: str) -> Postings:
    if connection.vendor == "sqlite":
        source = f"search_fts_terms t CROSS JOIN {narrow_rows()} ON p.id = t.doc WHERE t.term = %s"
        passages, records, lengths = columns(_FACTS, source, [term])
        passages, first, counts = np.unique(passages, return_index=True, return_counts=True)
        return Postings(passages, records[first], lengths[first], counts)
    count = "cardinality(array_positions(string_to_array(terms, ' '), %s))"
    return Postings(*columns([*_FACTS, count], _POSTGRES, [term, f"'{term}'"]))


def any_of(terms: Sequence[str], prefix: str = "") -> Postings:
    """Passages with one of `terms`, or a term that starts with `prefix`. Each counts once."""
    if connection.vendor == "sqlite":
        source = f"search_fts(%s) t CROSS JOIN {narrow_rows()} ON p.id = t.rowid"
        wanted = " OR ".join([f'"{term}"' for term in terms] + ([f'"{prefix}"*'] if prefix else []))
    else:
        source = _POSTGRES
        wanted = " | ".join([f"'{term}'" for term in terms] + ([f"'{prefix}':*"] if prefix else []))
    passages, records, lengths = columns(_FACTS, source, [wanted])
    return Postings(passages, records, lengths, np.ones_like(passages))
