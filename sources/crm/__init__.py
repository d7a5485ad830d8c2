"""People, companies, projects, meetings, reminders and notes."""
