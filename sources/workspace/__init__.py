"""Read-only folders of files."""
