"""An outside SQL database."""
