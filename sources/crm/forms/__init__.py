"""Forms only gather text. Each turns what was changed into an operation, which checks it as it would a tool's."""

from typing import Any

from sources.crm.forms import built_in, collections
from sources.crm.forms.base import contact_labels

__all__ = ["FORMS", "contact_labels"]

FORMS: dict[str, Any] = {
    "contact": built_in.ContactForm,
    "company": built_in.CompanyForm,
    "project": built_in.ProjectForm,
    "meeting": built_in.MeetingForm,
    "note": built_in.NoteForm,
    "reminder": built_in.ReminderForm,
    "collection": collections.CollectionForm,
    "record": collections.RecordForm,
}
