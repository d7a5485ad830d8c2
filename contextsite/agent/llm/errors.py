"""Why a call failed, in words for the owner.

A server's own message can quote the key or the prompt, so it is matched here and never shown.
"""

import json
import re
from typing import Literal

Kind = Literal["timeout", "quota", "auth", "rate", "unreachable", "bad_request", "server"]

QUICK_RETRY_SECONDS = 0.2

_QUOTA = re.compile(r"insufficient_quota|credit_balance|spend_limit|billing_not_active|billing_hard_limit")
_TOO_LONG = re.compile(r"context[ _](length|window|size)|too many tokens|prompt is too long")
_NO_TOOLS = re.compile(r"not support tools|enable-auto-tool-choice|--jinja|support tool use")
_NO_MODEL = re.compile(r"model_not_found|invalid model|model.{0,120}(not found|does not exist)")


class ModelError(Exception):
    """`retry_in` is the wait in seconds before another try could work, or None if it cannot."""

    def __init__(self, kind: Kind, message: str, retry_in: float | None = None) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.retry_in = retry_in

    def __str__(self) -> str:
        return str(self.args[1])


class Rejected(Exception):
    """An error as the server reported it. It stays in this package; `explain` makes it fit to show."""

    def __init__(self, body: object, status: int = 0, retry_in: float | None = QUICK_RETRY_SECONDS) -> None:
        super().__init__()
        # An error that follows a 200 has no status, though gateways put one in its `code`.
        code = body.get("code") if isinstance(body, dict) else None
        self.status = status or (code if isinstance(code, int) and 400 <= code < 600 else 0)
        self.detail = json.dumps(body, default=str)[:4000].lower()
        self.retry_in = retry_in

    def explain(self, model: str) -> ModelError:
        status, detail = self.status, self.detail
        if status == 402 or _QUOTA.search(detail):
            return ModelError(
                "quota",
                "The model account is out of credit. Add credit or raise its spending limit.",
            )
        if status in (401, 403):
            return ModelError(
                "auth",
                f"The model provider refused the API key. Check OPENAI_API_KEY and that it may use {model}.",
            )
        if status == 429 or "rate_limit" in detail:
            return ModelError(
                "rate",
                "The model provider is limiting how often it is called. Try again in a minute.",
                self.retry_in,
            )
        if advice := self._advice(model):
            return ModelError("bad_request", advice)
        if status == 408 or not 300 <= status < 500:
            cause = f"failed with HTTP {status}" if status else "failed while answering"
            return ModelError("server", f"The model server {cause}. Try again in a moment.", self.retry_in)
        return ModelError(
            "bad_request",
            f"The model server rejected the request (HTTP {status}). Check CONTEXT_MODEL and CONTEXT_MODEL_API.",
        )

    def _advice(self, model: str) -> str:
        if self.status == 413 or _TOO_LONG.search(self.detail):
            return (
                f"The conversation is too long for {model}. "
                "Start a new one, or use a model with a larger context window."
            )
        if "reasoning_effort" in self.detail:
            return f"{model} cannot use tools through Chat Completions. Set CONTEXT_MODEL_API to responses."
        if _NO_TOOLS.search(self.detail):
            return f"{model} cannot call tools. Turn tool calling on at its server, or change CONTEXT_MODEL."
        if _NO_MODEL.search(self.detail):
            return f"The model server has no model named {model}. Check CONTEXT_MODEL and CONTEXT_SOURCE_MODEL."
        if self.status in (404, 405):
            return (
                "The model server has no such API. Check that OPENAI_BASE_URL ends in /v1, "
                "and set CONTEXT_MODEL_API to chat if the server lacks the Responses API."
            )
        return ""


def timed_out(seconds: float) -> ModelError:
    return ModelError(
        "timeout",
        f"The model did not finish within {max(seconds, 0):.3g} seconds. "
        "Try again, or set CONTEXT_MODEL to a faster one.",
    )


def unreachable() -> ModelError:
    return ModelError(
        "unreachable",
        "The connection to the model server failed. Check the network, OPENAI_BASE_URL and that the server is running.",
        QUICK_RETRY_SECONDS,
    )


def unreadable() -> ModelError:
    return ModelError(
        "server",
        "The model server sent something other than a model's answer. "
        "Check that OPENAI_BASE_URL points at its API, which usually ends in /v1.",
        QUICK_RETRY_SECONDS,
    )


def cut_off() -> ModelError:
    return ModelError("server", "The model server stopped in the middle of its answer. Try again.", QUICK_RETRY_SECONDS)
