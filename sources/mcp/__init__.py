"""Any MCP server, as a source."""
