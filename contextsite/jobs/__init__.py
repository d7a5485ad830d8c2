"""Work that must happen: durable jobs, sweeps, notifications and live events."""
