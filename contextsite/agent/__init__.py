"""Tools, the gate that governs them, and the loop that lets a model use them."""
