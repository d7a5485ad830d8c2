from django.apps import AppConfig


class McpServerConfig(AppConfig):
    name = "contextsite.agent.mcp"
    label = "mcp_server"  # "mcp" is the source.

    def ready(self) -> None:
        from contextsite.agent.mcp.oauth import grants
        from contextsite.identity import tokens

        tokens.other_kinds.add(grants.resolve)
