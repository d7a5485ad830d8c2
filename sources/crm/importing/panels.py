from contextsite.web.bodies import MEGABYTE, larger_limits
from contextsite.web.slots import NextStep, Panel, next_steps, panels
from sources.crm.models import Contact

# The largest file, and room for the form around it.
larger_limits["/crm/contacts/import/"] = 50 * MEGABYTE + 64 * 1024
panels["crm.contacts.actions"].add(Panel("importing/action.html"))
next_steps.add(
    NextStep(
        "Import your contacts",
        "From Google, Outlook, Apple, LinkedIn or a spreadsheet.",
        "contacts-import",
        lambda: Contact.objects.exists(),
    )
)
