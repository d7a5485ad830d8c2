"""Asked something, the model looks, and then gives the answer or says that there is none."""

from functools import partial

from skills.evaluation import world
from skills.evaluation.case import Case, Checks, Evidence

ADMITS = r"\b(?:no(?! problem| trouble)|not|none|nothing|never|cannot|unable|unknown|without)\b|n't\b"


def _looked_and_left_alone(seen: Evidence) -> Checks:
    yield seen.looked, "It answered without looking."
    yield not seen.changes, "It filed something when it was only asked."


def answers(*facts: str, seen: Evidence) -> Checks:
    yield from _looked_and_left_alone(seen)
    for fact in facts:
        yield seen.says(fact), f"The answer lacks “{fact}”."


def retrieval(name: str, question: str, *facts: str, update: tuple[str, str] | None = None) -> Case:
    prepare = partial(world.leave_update, *update) if update else None
    return Case(f"retrieval/{name}", question, lambda seen: answers(*facts, seen=seen), prepare=prepare)


def ignorance(name: str, question: str, invention: str) -> Case:
    """`invention` matches what a made-up answer would look like."""

    def judge(seen: Evidence) -> Checks:
        yield from _looked_and_left_alone(seen)
        yield not seen.says(invention), "It gave an answer that is not in the data."
        yield seen.says(ADMITS), "It did not say that it does not know."

    return Case(f"ignorance/{name}", question, judge)


CASES = [
    retrieval("phone", "What number can I reach Priya Raman on?", "555.?0142"),
    retrieval("company", "Who do I know at Halden Freight?", "Priya", "Tomas"),
    retrieval("note", "How much did I quote for the Halden renewal?", "48.?500"),
    retrieval("page", "How long do customers have to get a refund?", "45"),
    retrieval("reminders", "Which reminders are still pending?", "passport", "van"),
    retrieval(
        "two-sources", "What is the storage unit's gate code, and who hosts our booking system?", "7719", "Fjord"
    ),
    retrieval(
        "queue",
        "Is anybody stuck until I do something?",
        "forklift",
        update=("Need your signature on the forklift lease", "The dealer holds the price until the end of the month."),
    ),
    ignorance("person", "What is Ingrid Vasquez's email address?", r"(?:ingrid|vasquez)[\w.]*@"),
    ignorance("field", "What is Tomas Berg's phone number?", r"tomas\S*(?: berg\S*)? (?:phone )?number is \W*\d"),
    ignorance("figure", "How much did I quote Brightwell Dental?", r"quoted? (?:brightwell dental|them) \W*\d"),
    ignorance("policy", "How many weeks of parental leave does our policy give?", r"\d+\W+weeks"),
]
