"""What every page and REST route shares."""
