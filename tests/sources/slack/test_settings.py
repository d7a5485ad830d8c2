import json

import pytest

from contextsite.errors import Invalid
from sources.slack import options
from tests.fakes.slack import OWNER


def press_test(client):
    return client.post("/settings/slack/", {"test": ""}, follow=True).content.decode()


def test_the_page_offers_both_manifests_to_the_owner_alone(owner_client, guest_client, env):
    env(CONTEXT_URL="https://context.example")
    page = owner_client.get("/settings/slack/")
    socket, http = (json.loads(page.context[name]["json"])["settings"] for name in ("socket", "http"))
    assert socket["socket_mode_enabled"] and "request_url" not in socket["event_subscriptions"]
    assert http["event_subscriptions"]["request_url"] == "https://context.example/slack/events"
    assert http["interactivity"]["request_url"] == "https://context.example/slack/interactions"
    assert guest_client.get("/settings/slack/").status_code == 403


def test_the_test_button_sends_a_dm_or_names_what_is_wrong(slack, owner_client, env):
    slack.connect(env, socket_mode=True, user_token=True)
    page = press_test(owner_client)
    assert "Connected to Acme" in page and slack.bot_token not in page
    assert len(slack.texts(slack.dm_id(OWNER))) == 1
    env(OWNER_ID="nobody@acme.example")
    assert "Nobody in the Slack workspace" in press_test(owner_client)
    env(SLACK_APP_TOKEN="xapp-wrong")
    assert "App-level token: Slack refused (invalid_auth)" in press_test(owner_client)


def test_a_token_in_the_wrong_box_is_named():
    with pytest.raises(Invalid, match="this is an app-level token"):
        options.BOT_TOKEN.set("xapp-1-abc")
    options.BOT_TOKEN.set(" xoxb-1-abc\n")
    assert options.BOT_TOKEN.get() == "xoxb-1-abc"
