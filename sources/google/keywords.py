"""Google's searches want every word to match, so a question must lose the words that only make it one."""

import re

from sources.filler import filler

FILLER = filler("""
after again all am around before else find get give got he her him his its just last latest list look looking mention
mentioned most need new newest next out recent recently regarding search see she show so some someone something their
them these they those told up whether
""")
MOST_KEYWORDS = 8


def keywords(question: str, also_filler: frozenset[str]) -> list[str]:
    words = (re.sub(r"['’](?:s|m|ve|re|ll|d)$", "", word) for word in re.findall(r"\w(?:[\w.@+'’-]*\w)?", question))
    kept = (word for word in words if word.lower() not in FILLER and word.lower() not in also_filler)
    return list(dict.fromkeys(kept))[:MOST_KEYWORDS]
