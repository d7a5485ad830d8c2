"""The queue: what others leave for the owner."""
