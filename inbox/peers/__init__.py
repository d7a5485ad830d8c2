"""Contexts that talk to each other."""
