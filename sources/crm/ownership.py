"""The CRM, in an export and in an erasure."""

from contextsite.ownership import export, people, plan
from contextsite.ownership.export import Export
from sources.crm import erasing
from sources.crm.models import ContactEmail, ContactPhone


@export.exporters.add
def _export(done: Export) -> None:
    from sources.crm import exporting  # It loads libraries that nothing else needs at start-up.

    exporting.write(done)


people.finders["contact"] = erasing.find
people.wideners.add(erasing.widen)
people.bystanders.add(erasing.bystanders)
plan.planners.add(erasing.plan, order=0)
plan.unsearched.update([ContactEmail, ContactPhone])
