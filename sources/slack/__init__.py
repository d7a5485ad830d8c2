"""Slack, as a source, a door and a notifier."""
