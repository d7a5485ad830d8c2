"""Contacts from and to vCard and CSV. The readers need no database: start at reading.py."""
