"""The processes that `contextsite up` runs. Each also starts alone, as `python -m contextsite.process.NAME`."""
