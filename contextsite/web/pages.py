"""Small helpers for views."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme

PAGE_SIZE = 50


def error_page(
    request: HttpRequest, status: int, message: str, headers: Mapping[str, str] | None = None
) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status, headers=headers)
    if "HX-Request" in request.headers:  # app.js shows it as a toast.
        return HttpResponse(message, "text/plain; charset=utf-8", status=status, headers=headers)
    # Rendered without the request: the database may be the thing that failed.
    page = render_to_string("error.html", {"heading": HTTPStatus(status).phrase, "message": message})
    return HttpResponse(page, status=status, headers=headers)


def back(
    request: HttpRequest, message: str = "", *, default: str = "/", undo: str = "", field: str = "next"
) -> HttpResponse:
    """Redirect to the form's `next`, or to the page that it was on. `undo` is where the toast's Undo posts."""
    if message:
        messages.success(request, message, extra_tags=undo)
    for target in (request.POST.get(field), request.headers.get("Referer")):
        if (
            target
            and url_has_allowed_host_and_scheme(target, {request.get_host()})
            and target.startswith(("/", "http"))
        ):
            return redirect(target)
    return redirect(default)


def paginate(request: HttpRequest, rows: QuerySet[Any] | Sequence[Any], size: int = PAGE_SIZE) -> "Page[Any]":
    """For `{% include "components/pager.html" %}`, which expects it as `page`."""
    return Paginator(rows, size).get_page(request.GET.get("page"))
