from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from contextsite.identity.access import public
from sources.slack import intake, options


@csrf_exempt
@public
@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    """Slack's signature, which Bolt checks, is the only credential."""
    secret = options.SIGNING_SECRET.get()
    if not secret:
        return JsonResponse({"error": "No signing secret is set, so nothing can be verified."}, status=401)
    from slack_bolt import BoltRequest

    # Only these, since Bolt lets some other headers, which are not signed, change what it does.
    names = ("Content-Type", "X-Slack-Signature", "X-Slack-Request-Timestamp")
    headers = {name: request.headers.get(name, "").encode("ascii", "replace").decode() for name in names}
    try:
        asked = BoltRequest(body=request.body.decode(), headers={**headers})
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        return JsonResponse({"error": "This is not a request from Slack."}, status=400)
    answer = intake.bolt_app(secret).dispatch(asked)
    return HttpResponse(answer.body, status=answer.status, content_type=answer.first_headers().get("content-type"))
