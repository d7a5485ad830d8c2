"""Reading the owner's words without a model."""

from sources.crm.reading.questions import is_question

__all__ = ["is_question"]
