"""For REST views whose writes go through the gate, so that a token's trust holds at this door too."""

from collections.abc import Callable, Mapping
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from contextsite.agent import gate
from contextsite.agent.run import Run
from contextsite.agent.serializers import WaitingSerializer
from contextsite.agent.tool import Result, Tool
from contextsite.identity.rest import api_caller


def call_tool(
    request: Request, tool: Tool, arguments: Mapping[str, Any], respond: Callable[[Result], Response]
) -> Response:
    """`respond(result)` if the call ran, or 202 with its approval. The view must set `gated = True`."""
    run = Run(api_caller(request))
    result = gate.call(run, tool, arguments)
    return Response(WaitingSerializer(run.approvals[0]).data, status=202) if run.approvals else respond(result)
