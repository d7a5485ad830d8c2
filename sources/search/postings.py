"""Which passages hold a term. Only this differs between the databases: ranking is the same code on both.

Numbers come back joined into one string, which is many times quicker to read than a row for each.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from sources.search.words import REPEATS, repeat_term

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
    vectors: int


def _joined(expression: str) -> str:
    return f"group_concat({expression})" if connection.vendor == "sqlite" else f"string_agg(({expression})::text, ',')"


def _arrays(query: str, values: Sequence[Any]) -> list[Numbers]:
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        return [np.fromstring(joined or "", dtype=np.int64, sep=",") for joined in cursor.fetchone()]


def columns(expressions: Sequence[str], source: str, values: Sequence[Any]) -> list[Numbers]:
    """An array for each whole-number expression."""
    return _arrays(f"SELECT {', '.join(map(_joined, expressions))} FROM {source}", values)


def narrow_rows() -> str:
    """The table as `p`, read through its small index where the planner must be told."""
    return "search_passage p" + (" INDEXED BY search_passage_ranking" if connection.vendor == "sqlite" else "")


def census(embedder: int) -> Census:
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT count(*), avg(length), sum(stamp + id) FILTER (WHERE embedder = %s) FROM {narrow_rows()}",
            [embedder],
        )
        count, length, stamps = cursor.fetchone()
    return Census(count, float(length or 1), int(stamps or 0))


def _holding(terms: Sequence[str], prefix: str = "") -> tuple[str, str]:
    """SQL for the passages that hold any of these, and its one value."""
    if connection.vendor == "sqlite":
        wanted = " OR ".join([f'"{term}"' for term in terms] + ([f'"{prefix}"*'] if prefix else []))
        return f"search_fts(%s) t CROSS JOIN {narrow_rows()} ON p.id = t.rowid", wanted
    wanted = " | ".join([f"'{term}'" for term in terms] + ([f"'{prefix}':*"] if prefix else []))
    # The subquery hides the terms from the planner, which would otherwise scan the table when there are many.
    return "search_passage p WHERE words @@ (SELECT %s::tsquery)", wanted


def any_of(terms: Sequence[str], prefix: str = "") -> Postings:
    """Passages with one of `terms`, or a term that starts with `prefix`. Each counts once."""
    source, wanted = _holding(terms, prefix)
    passages, records, lengths = columns(["p.id", "p.record", "p.length"], source, [wanted])
    return Postings(passages, records, lengths, np.ones_like(passages))


def _repeating(term: str) -> list[Numbers]:
    """The passages at each of `REPEATS`. Asking the index for each is quicker than testing every passage."""
    sources, values = zip(*(_holding([repeat_term(term, level)]) for level in REPEATS), strict=True)
    column, source = ("rowid", "search_fts(%s)") if connection.vendor == "sqlite" else ("id", sources[0])
    return _arrays("SELECT " + ", ".join([f"(SELECT {_joined(column)} FROM {source})"] * len(REPEATS)), values)


def exactly(term: str) -> Postings:
    found = any_of([term])
    if found.passages.size:
        for level, repeating in zip(REPEATS, _repeating(term), strict=True):
            if repeating.size:
                found.counts[np.isin(found.passages, repeating)] = level
    return found
