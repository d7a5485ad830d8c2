"""Every write to the queue: `arrivals` adds to it, `triage` is the owner's side, `replies` the exchange."""
