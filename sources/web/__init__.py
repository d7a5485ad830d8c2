"""Web search, and reading pages."""
