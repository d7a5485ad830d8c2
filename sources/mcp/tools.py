from sources.kinds import kinds
from sources.mcp.provider import McpProvider

kinds.add(McpProvider, order=30)
