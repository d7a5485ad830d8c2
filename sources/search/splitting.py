"""Long text to passages."""

import re

# In characters. The default model reads about this much.
PASSAGE = 1000
_BREAKS = [re.compile(pattern) for pattern in (r"\n(?=#{1,6} )", r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")]


def passages(body: str) -> list[str]:
    """Slices of `body` as written, cut at the strongest break that leaves each a fair size. Always at least one."""
    found, start = [], 0
    while len(body) - start > PASSAGE:
        end = _cut(body, start)
        found.append(body[start:end].strip())
        start = end
    return [piece for piece in (*found, body[start:].strip()) if piece] or [""]


def _cut(body: str, start: int) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(body, start + PASSAGE // 4, start + PASSAGE)]:
            return ends[-1]
    return start + PASSAGE
