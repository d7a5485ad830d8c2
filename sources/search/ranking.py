"""From a query to the best passage of each matching record."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from sources.search import keywords, postings, question
from sources.search.keys import ID_BITS, kind_key, record_key
from sources.search.keywords import Matched


@dataclass
class Ranking:
    # Passage ids with their scores, best first.
    best: dict[int, float] = field(default_factory=dict)
    total: int = 0
    matched: Matched = field(default_factory=Matched)


def rank(query: str, scope: Mapping[str, Collection[str] | None], limit: int, min_score: float) -> Ranking:
    """`scope` has the ids to look among by kind, or None for all of that kind."""
    wanted = question.parse(query)
    if not (wanted and scope):
        return Ranking()
    census = postings.census(0)
    scores, matched = keywords.score(wanted, census)

    whole_kinds = [kind_key(kind) for kind, ids in scope.items() if ids is None]
    listed = np.array([record_key(kind, str(one)) for kind, ids in scope.items() for one in ids or ()], np.int64)
    allowed = np.isin(scores.records >> ID_BITS, whole_kinds) | np.isin(scores.records, listed)
    values = scores.values.round(4)
    kept = np.flatnonzero(allowed & (values >= min_score))
    # Among equals, the newest comes first.
    order = kept[np.argsort(scores.values[kept], kind="stable")[::-1]]
    firsts = np.sort(np.unique(scores.records[order], return_index=True)[1])
    best = order[firsts[:limit]]
    return Ranking(dict(zip(scores.passages[best].tolist(), values[best].tolist(), strict=True)), len(firsts), matched)
