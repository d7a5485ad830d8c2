from uuid import UUID

from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from contextsite.changes import services
from contextsite.changes.differences import differences
from contextsite.changes.models import Change, Filing
from contextsite.changes.receipts import Line, Receipt, receipts_of
from contextsite.errors import Conflict
from contextsite.identity.access import caller_of
from contextsite.web.pages import back, paginate


def undo_path(filing: Filing | None, then: str = "") -> str:
    """For `back(..., undo=)`. `then` is the page to show once it is undone."""
    return reverse("undo", args=[filing.pk], query={"next": then} if then else None) if filing else ""


def activity(request: HttpRequest, trash: bool = False) -> HttpResponse:
    filings = Filing.objects.filter(Exists(Change.objects.filter(filing=OuterRef("pk"))))
    if trash:
        deletions = Change.objects.filter(action=Change.Action.DELETED)
        filings = Filing.objects.filter(undone_at=None, pk__in=deletions.values("filing"))
    page = paginate(request, filings, 25)
    return render(request, "changes/activity.html", {"page": page, "receipts": receipts_of(page), "trash": trash})


def filing(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = services.access_filing(caller_of(request), pk)
    page = paginate(request, found.changes.all())
    changes = zip(map(Line.of, page), differences(list(page)), strict=True)
    return render(request, "changes/filing.html", {"filing": found, "page": page, "changes": changes})


@require_POST
def undo(request: HttpRequest, pk: UUID) -> HttpResponse:
    caller = caller_of(request)
    try:
        kept = services.undo(caller, pk, force="force" in request.POST)
    except Conflict as conflict:
        if request.headers.get("HX-Request"):
            messages.error(request, conflict.message)
            return HttpResponse(headers={"HX-Redirect": reverse("filing", args=[pk], query={"conflict": "yes"})})
        context = {"receipt": Receipt.of(services.access_filing(caller, pk)), "conflict": conflict}
        return render(request, "changes/conflict.html", context, status=409)
    if request.headers.get("HX-Request") and not request.headers.get("HX-Boosted"):
        context = {"receipt": Receipt.of(services.access_filing(caller, pk)), "kept": kept}
        response = render(request, "components/receipt.html", context)
        response["HX-Trigger"] = "filed"
        return response
    note = f" Kept, because later records link to them: {', '.join(kept[:5])}." if kept else ""
    return back(request, f"Undone.{note}", default=reverse("activity"))


@require_POST
def trust(request: HttpRequest) -> HttpResponse:
    services.trust(caller_of(request), *(request.POST.get(name, "") for name in ("kind", "id", "version")))
    return back(request, "Trusted. It no longer makes actions wait for your approval.")
