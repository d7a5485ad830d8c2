"""The owner's and the guests' MCP servers."""
