from contextsite.jobs import notify
from contextsite.jobs.sweeps import sweep
from scheduling import delivery, meetings, reminders, runs, services


@sweep(every=5)
def queue_due_reminders() -> None:
    reminders.queue_due()


@sweep(every=15)
def claim_due_schedules() -> None:
    services.claim_due()


@sweep(every=meetings.POLL_SECONDS, slow=True)
def claim_meeting_briefs() -> None:
    runs.claim_meetings()


@sweep(every=24 * 3600)
def forget_old_runs() -> None:
    services.forget_old_runs()


notify.notifiers.add(delivery.QueueNotifier(), order=90)
notify.delivered.connect(delivery.on_delivered)
