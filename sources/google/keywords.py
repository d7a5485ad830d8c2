"""Google's searches want every word to match, so a question must lose the words that only make it one."""

import re

_FILLER = """
a about after again all am an and any anybody anyone anything are around as at be been before by can could did do does
else find for from get give got had has have he her him his how i if in is it its just last latest list look looking
me mention mentioned most my need new newest next of on or our out please recent recently regarding said say says search
see she should show so some someone something tell that the their them there these they this those to told up us was we
were what when where whether which who whom why will with would you your
"""
FILLER = frozenset(_FILLER.split())
MOST_KEYWORDS = 8


def keywords(question: str, also_filler: frozenset[str]) -> list[str]:
    words = (re.sub(r"['’](?:s|m|ve|re|ll|d)$", "", word) for word in re.findall(r"\w(?:[\w.@+'’-]*\w)?", question))
    kept = (word for word in words if word.lower() not in FILLER and word.lower() not in also_filler)
    return list(dict.fromkeys(kept))[:MOST_KEYWORDS]
