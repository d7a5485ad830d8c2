"""Parallel's search and extract: its REST API, and its keyless MCP endpoint over the same pages."""

import json

from tests.fakes.server import FakeServer, Response


class FakeParallel(FakeServer):
    """`pages` maps an address to its title and text. `asked` has every search and extract, by either way in."""

    api_key = "parallel-test-key"

    def __init__(self):
        super().__init__()
        self.pages, self.asked, self.keyless_is_spent = {}, [], False

    def handle(self, request):
        if request.headers.get("x-api-key") != self.api_key:
            return Response(self.error_body(401), 401)
        body, advanced = request.json, request.json.get("advanced_settings", {})
        if request.path == "/v1/search" and body.get("search_queries") and "max_results" not in body:
            return Response(self.search(body["search_queries"], advanced.get("max_results", 10)))
        if request.path == "/v1/extract" and 0 < len(body.get("urls", [])) <= 20:
            return Response(self.extract(body["urls"], advanced.get("full_content")))
        return Response(self.error_body(422), 422)

    def search(self, queries, most):
        self.asked.append(("search", queries))
        words = " ".join(queries).lower().split()
        found = [url for url, (_, text) in self.pages.items() if any(word in text.lower() for word in words)]
        return {"search_id": "search_1", "session_id": "session_1", "results": list(map(self._result, found[:most]))}

    def extract(self, urls, full):
        self.asked.append(("extract", urls))
        known = [url for url in urls if url in self.pages]
        return {
            "results": [{**self._result(url), "full_content": self.pages[url][1] if full else None} for url in known],
            "errors": [{"url": url, "error_type": "http_error", "http_status_code": 404} for url in {*urls} - {*known}],
        }

    def _result(self, url):
        title, text = self.pages[url]
        return {"url": url, "title": title, "excerpts": [text[:60]], "publish_date": None}

    def mcp(self):
        """For `tests.fakes.mcp_server.serve`."""
        from mcp.server.mcpserver import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError

        server = MCPServer("parallel", log_level="CRITICAL")

        @server.tool(structured_output=False)
        def web_search(objective: str, search_queries: list[str], session_id: str) -> str:
            if self.keyless_is_spent:
                raise ToolError("Rate limit reached")
            return json.dumps(self.search(search_queries, 10))

        @server.tool(structured_output=False)
        def web_fetch(urls: list[str], session_id: str, full_content: bool = False) -> str:
            return json.dumps(self.extract(urls, full_content))

        return server
