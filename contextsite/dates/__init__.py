"""Words to local times and repeats. What is exported here needs no Django."""

from .recurrence import localize, next_occurrence, occurrences
from .resolver import MAX_LENGTH, Resolution, parse_repeat, resolve, without_dates
from .wording import describe, describe_repeat

__all__ = [
    "MAX_LENGTH",
    "Resolution",
    "describe",
    "describe_repeat",
    "localize",
    "next_occurrence",
    "occurrences",
    "parse_repeat",
    "resolve",
    "without_dates",
]
