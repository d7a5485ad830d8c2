"""The Usage and health page."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, F, Sum
from django.db.models.functions import TruncDate
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from contextsite.agent import model, options
from contextsite.agent.models import ModelCall, Trace
from contextsite.dates import clock
from contextsite.identity.access import caller_of
from contextsite.jobs import queue, sweeps
from contextsite.jobs.models import Job
from contextsite.web.pages import back, paginate

DAYS = 14
_TOKENS = Sum(F("input_tokens") + F("output_tokens"))


@dataclass(frozen=True)
class Bar:
    """Positions are percentages of the chart, with 0 at the top."""

    day: date
    tokens: int
    x: float
    top: float

    @property
    def height(self) -> float:
        return round(100 - self.top, 2)


def _chart(cap: int) -> dict[str, object]:
    days = [clock.local().date() - timedelta(days=back) for back in reversed(range(DAYS))]
    calls = ModelCall.objects.filter(at__gte=clock.start_of(days[0]), for_guest=False)
    spent = dict(calls.values_list(TruncDate("at", tzinfo=clock.zone())).annotate(tokens=_TOKENS))
    ceiling = max(cap, *spent.values(), 1) * 1.08

    def top(tokens: int) -> float:
        return round(100 - max(100 * tokens / ceiling, 1 if tokens else 0), 2)

    bars = [
        Bar(day, spent.get(day, 0), round((n + 0.15) * 100 / DAYS, 2), top(spent.get(day, 0)))
        for n, day in enumerate(days)
    ]
    return {"bars": bars, "cap": cap, "cap_top": top(cap), "today": bars[-1]}


def usage(request: HttpRequest) -> HttpResponse:
    page = paginate(request, Trace.objects.all(), 20)
    calls = ModelCall.objects.filter(run_id__in=[trace.pk for trace in page]).values("run_id")
    totals = {
        row["run_id"]: row for row in calls.annotate(calls=Count("id"), tokens=_TOKENS, cached=Sum("cached_tokens"))
    }
    context = {
        "chart": _chart(options.DAILY_TOKENS.get()),
        "guests": {"spent": model.spent_today(by_guests=True), "cap": options.GUEST_DAILY_TOKENS.get()},
        "has_model": model.is_on(),
        "page": page,
        "traces": [(trace, totals.get(trace.pk)) for trace in page],
        "processes": sweeps.running(),
        "troubled": Job.objects.filter(status__in=[Job.Status.FAILED, Job.Status.WAITING])
        .exclude(last_error="")
        .order_by("status", "-id")[:50],
    }
    return render(request, "agent/usage.html", context)


@require_POST
def retry_job(request: HttpRequest, pk: int) -> HttpResponse:
    queue.retry(caller_of(request), pk)
    return back(request, "It will be tried again now.")
