"""`contextsite doctor`. An app adds to it with a `checkups.py` that declares `@checkup`s."""

from contextsite.doctor.findings import Examination, Finding, Verdict, checkup, fault, fine, note

__all__ = ["Examination", "Finding", "Verdict", "checkup", "fault", "fine", "note"]
