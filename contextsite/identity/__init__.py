"""Who is calling. Every door resolves to a `Caller` before anything else runs."""
