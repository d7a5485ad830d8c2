"""Free windows, and guests' requests for meetings."""
