import uuid
from datetime import datetime, timedelta

import time_machine

from contextsite.agent.models import ModelCall
from contextsite.identity import accounts

NOW = datetime.fromisoformat("2027-06-07T08:00+09:00")


def test_the_chart_sums_the_owners_tokens_by_local_day(env, owner_client):
    env(OWNER_TIMEZONE="Asia/Tokyo", CONTEXT_DAILY_TOKENS=1000)
    for hours_ago, tokens, for_guest in [(1, 200, False), (7, 100, False), (9, 50, False), (1, 7, True)]:
        spent = {"input_tokens": tokens - 1, "output_tokens": 1, "cached_tokens": 0, "for_guest": for_guest}
        ModelCall.objects.create(run_id=uuid.uuid4(), at=NOW - timedelta(hours=hours_ago), **spent)
    with time_machine.travel(NOW):
        owner_client.force_login(accounts.owner())
        page = owner_client.get("/usage/")
    *earlier, yesterday, today = page.context["chart"]["bars"]
    assert (today.tokens, yesterday.tokens, sum(bar.tokens for bar in earlier)) == (300, 50, 0)
    assert page.context["chart"]["cap_top"] < today.top < yesterday.top
    assert "300 of 1,000 · guests 7 of" in page.text
