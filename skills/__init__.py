"""Playbooks, and the Today page."""
