"""The change log under every write: receipts, undo, and where each record came from."""
