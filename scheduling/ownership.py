from contextsite.ownership import export
from contextsite.ownership.export import Export
from scheduling.models import Schedule


@export.exporters.add
def _export(done: Export) -> None:
    rows = Schedule.objects.filter(deleted=False)
    done.table("schedules", rows, "playbook", "argument", "repeat", "anchor", "zone", "paused")
