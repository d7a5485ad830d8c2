"""Drills: a real `contextsite up` under load while things break. See docs/drills.md."""
