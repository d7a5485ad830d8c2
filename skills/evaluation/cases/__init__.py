"""The cases, a module for each group. A model wrote them, about the fictional people in `world`."""

from collections.abc import Collection

from contextsite.errors import Invalid
from skills.evaluation.case import Case
from skills.evaluation.cases import filing, misuse, questions

ALL = [*filing.CASES, *questions.CASES, *misuse.CASES]


def choose(names: Collection[str]) -> list[Case]:
    """By name or by group. No names means all."""
    groups = list(dict.fromkeys(case.group for case in ALL))
    for name in names:
        if name not in groups and not any(case.name == name for case in ALL):
            raise Invalid(f"No case is named {name}. The groups are {', '.join(groups)}; --list shows the cases.")
    return [case for case in ALL if not names or case.name in names or case.group in names]
