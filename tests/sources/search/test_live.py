"""With a real `up`."""

import re

import pytest

from tests.sources.search.tiny_model import write_model
from tests.support import eventually

FILE_NOTES = """
from contextsite.identity import accounts
from tests.support import use
notes = [("Garage", "The mechanic has the sedan."), ("Call with Ana", "Pricing is too high."), ("Pricing", "Tiers")]
changes = [{"op": "save_note", "title": title, "body": body} for title, body in notes]
use(accounts.owner_caller("command"), "update_crm", changes=changes)
"""


@pytest.fixture
def filled(instance):
    instance.run("reindex")
    instance.run("shell", "-c", FILE_NOTES)
    return instance


def test_the_web_process_alone_embeds_what_was_waiting_without_being_asked(filled, tmp_path):
    filled.env["CONTEXT_EMBEDDINGS"] = str(write_model(tmp_path / "model"))
    filled.start()
    eventually(lambda: len(filled.children()) == 3)

    def holders():
        maps = {name: child.memory_maps() for name, child in filled.children().items()}
        return [name for name, parts in maps.items() if any("onnxruntime" in part.path for part in parts)]

    assert eventually(holders) == ["web"]
    api = filled.api()
    eventually(lambda: api.get("search/").json()["indexing"] == 0)
    assert [item["name"] for item in api.get("search/?q=automobile").json()["results"]] == ["Garage"]
    assert filled.stop() == 0


@pytest.mark.browser
def test_the_palette_by_keyboard(filled, new_page):
    from axe_playwright_python.sync_playwright import Axe
    from playwright.sync_api import expect

    filled.start()
    page = new_page()
    page.goto(filled.sign_in_link)
    if "/signin/" in page.url:
        page.get_by_role("button").first.click()
    page.goto(f"{filled.url}/search/?q=garage")
    palette = page.get_by_role("dialog", name="Search")

    page.keyboard.press("Control+k")
    page.keyboard.type("pric")
    expect(palette.get_by_role("status")).to_have_text("2 results")
    page.keyboard.press("ArrowDown")
    chosen = palette.get_by_role("option", selected=True)
    expect(chosen).to_contain_text("Call with Ana")
    assert Axe().run(page).violations_count == 0
    target = chosen.get_attribute("href")
    page.route(filled.url + target, lambda route: route.fulfill(body="The note"))
    page.keyboard.press("Enter")
    expect(page).to_have_url(filled.url + target)

    page.goto(f"{filled.url}/search/")
    page.get_by_role("link", name="Search").click()
    expect(palette).to_be_visible()
    page.keyboard.press("Escape")
    expect(palette).to_be_hidden()

    page.keyboard.press("Control+k")
    page.keyboard.type("setti\n")  # Enter comes before the options do.
    expect(page).to_have_url(re.compile("/settings/"))
