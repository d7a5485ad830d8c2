from contextsite import parsers
from contextsite.config import Option

_tokens = parsers.whole_number(0, 10**12)

API_KEY = Option("OPENAI_API_KEY", "API key", str, secret=True)
BASE_URL = Option(
    "OPENAI_BASE_URL",
    "Base URL",
    parsers.http_url,
    help="For another server, such as Ollama at http://localhost:11434/v1. Empty means OpenAI.",
)
MODEL = Option("CONTEXT_MODEL", "Model", str, default="gpt-5.6-sol")
SOURCE_MODEL = Option("CONTEXT_SOURCE_MODEL", "Model for sub-agents", str, help="A cheaper one is enough.")
MODEL_API = Option(
    "CONTEXT_MODEL_API",
    "API",
    str,
    choices={"": "Automatic", "responses": "Responses", "chat": "Chat Completions"},
)
MODEL_TIMEOUT = Option("CONTEXT_MODEL_TIMEOUT", "Seconds per model call", parsers.whole_number(1, 110), default="60")
DAILY_TOKENS = Option("CONTEXT_DAILY_TOKENS", "Your tokens a day", _tokens, default="2000000")
GUEST_DAILY_TOKENS = Option("CONTEXT_GUEST_DAILY_TOKENS", "All guests' tokens a day", _tokens, default="200000")
