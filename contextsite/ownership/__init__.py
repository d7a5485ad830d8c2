"""Export, backup and restore."""
