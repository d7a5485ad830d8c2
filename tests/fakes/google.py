"""Google on loopback: OAuth, Gmail and Calendar.

with FakeGoogle() as google:
    google.connect(env)
    google.add_mail("Ana <ana@client.example>", "Quote", "Can you send it?")
    google.add_event("Review", "2027-07-14T10:00", attendees=["ana@client.example"])
    ...
    google.drafts, google.events, google.writes

A request that the discovery documents do not allow, or any that sends mail, fails the test when the fake stops.
"""

import base64
import hashlib
import secrets
from urllib.parse import urlencode

import pytest

from tests.fakes import google_discovery
from tests.fakes.google_calendar import Calendars
from tests.fakes.google_discovery import Refusal
from tests.fakes.google_mail import Mailbox
from tests.fakes.server import FakeServer, Response

CLIENT_ID, CLIENT_SECRET = "test-client.apps.example", "test-client-secret"
ALL = ("gmail.readonly", "gmail.compose", "calendar.events", "calendar.freebusy", "calendar.calendarlist.readonly")
_COSTS = {"gmail.users.messages.get": 20, "gmail.users.threads.get": 40, "gmail.users.messages.list": 5}


def _in_full(scopes):
    return [f"https://www.googleapis.com/auth/{scope}" for scope in scopes]


class FakeGoogle(FakeServer, Mailbox, Calendars):
    def __init__(self, email="owner@work.example"):
        for part in (FakeServer, Mailbox, Calendars):
            part.__init__(self)
        # The account at the consent screen, and the boxes that it leaves unticked.
        self.email, self.email_verified, self.unticked = email, True, ()
        self.page_size, self.empty_pages = 500, False
        # Gmail's units: those left, and those used.
        self.quota, self.spent = float("inf"), 0
        # The id of each API method that was called, such as "calendar.events.insert".
        self.calls = []
        self.refresh_tokens, self.access_tokens, self._codes = {}, {}, {}

    def settings(self, scopes=ALL):
        """The environment of an instance that is connected."""
        token = f"refresh-{secrets.token_hex(8)}"
        self.refresh_tokens[token] = _in_full(scopes)
        return {**self.client_settings(), "GOOGLE_REFRESH_TOKEN": token}

    def client_settings(self):
        return {"GOOGLE_API_URL": self.url, "GOOGLE_CLIENT_ID": CLIENT_ID, "GOOGLE_CLIENT_SECRET": CLIENT_SECRET}

    def connect(self, env, scopes=ALL):
        env(**self.settings(scopes))
        return self

    def revoke(self):
        self.refresh_tokens.clear()
        self.access_tokens.clear()

    @property
    def writes(self):
        return [call for call in self.calls if not call.endswith((".get", ".list", ".query", ".getProfile"))]

    def refuse_next(self, status, reason, **fault):
        self.fail_next(status, Refusal(status, reason).body, **fault)

    def error_body(self, status):
        return Refusal(status, "rateLimitExceeded" if status == 429 else "backendError").body

    def page(self, request, name, items, *, usual):
        """With nothing to list, the key is left out."""
        token = request.query.get("pageToken", "0")
        if self.empty_pages and not token.endswith("+"):
            return {"nextPageToken": f"{token}+"}
        start = int(token.rstrip("+"))
        end = start + min(int(request.query.get("maxResults", usual)), self.page_size)
        page = {name: items[start:end], "nextPageToken": str(end) if end < len(items) else None}
        return {key: value for key, value in page.items() if value}

    def handle(self, request):
        oauth = {"/auth": self._consent, "/token": self._token, "/userinfo": self._userinfo, "/revoke": self._revoke}
        with self.lock:
            try:
                return oauth.get(request.path, self._api)(request)
            except Refusal as refusal:
                return Response(refusal.body, refusal.status)

    def _api(self, request):
        method, in_path = google_discovery.match(request)
        name = method.spec["id"]
        assert not name.endswith(".send"), "Something tried to send mail."
        method.check(request)
        if request.bearer not in self.access_tokens:
            raise Refusal(401, "authError", "Invalid Credentials")
        if not set(method.spec["scopes"]) & set(self.access_tokens[request.bearer]):
            raise Refusal(403, "insufficientPermissions", "Request had insufficient authentication scopes.")
        cost = _COSTS.get(name, 10) if name.startswith("gmail") else 0
        if cost > self.quota:
            raise Refusal(403, "userRateLimitExceeded", "User-rate limit exceeded.")
        self.quota, self.spent = self.quota - cost, self.spent + cost
        self.calls.append(name)
        body = getattr(self, name.replace(".", "_"))(request, **in_path)
        return Response(status=204) if body is None else Response(body)

    def _consent(self, request):
        asked, code = request.query, secrets.token_hex(8)
        assert asked["client_id"] == CLIENT_ID
        granted = [scope for scope in asked["scope"].split() if scope not in _in_full(self.unticked)]
        self._codes[code] = asked, granted
        back = urlencode({"state": asked["state"], "code": code, "scope": " ".join(granted)})
        return Response(status=302, headers={"Location": f"{asked['redirect_uri']}?{back}"})

    def _token(self, request):
        form, extra = request.form, {}
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, CLIENT_SECRET):
            return Response({"error": "invalid_client"}, 401)
        scopes = self.refresh_tokens.get(form.get("refresh_token"))
        if form["grant_type"] == "authorization_code" and form["code"] in self._codes:
            asked, scopes = self._codes.pop(form["code"])
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            assert proof.decode().rstrip("=") == asked["code_challenge"]
            if asked.get("access_type") == "offline" and "consent" in asked.get("prompt", ""):
                extra = {"refresh_token": f"refresh-{secrets.token_hex(8)}"}
                self.refresh_tokens[extra["refresh_token"]] = scopes
        if scopes is None:
            return Response({"error": "invalid_grant", "error_description": "Token has been expired or revoked."}, 400)
        token = f"access-{secrets.token_hex(8)}"
        self.access_tokens[token] = scopes
        return Response({"access_token": token, "expires_in": 3599, "scope": " ".join(scopes), **extra})

    def _userinfo(self, request):
        assert request.bearer in self.access_tokens
        uid = hashlib.sha256(self.email.encode()).hexdigest()[:20]
        return Response({"id": uid, "email": self.email, "verified_email": self.email_verified})

    def _revoke(self, request):
        known = self.refresh_tokens.pop(request.form["token"], None)
        return Response({}) if known else Response({"error": "invalid_token"}, 400)


@pytest.fixture
def google(env):
    """A connected account. Import this into a conftest.py to use it."""
    with FakeGoogle() as fake:
        yield fake.connect(env)
