"""Settings, doors and the services that every app stands on."""
