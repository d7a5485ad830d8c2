"""The clock: due reminders, digests and booking."""
