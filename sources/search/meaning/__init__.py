"""Search by meaning: a local embedding model, the thread that runs it, and its vectors."""
