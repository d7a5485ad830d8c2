from contextsite.jobs.sweeps import sweep
from scheduling import reminders


@sweep(every=5)
def queue_due_reminders() -> None:
    reminders.queue_due()
