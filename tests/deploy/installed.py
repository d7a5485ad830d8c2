"""The main job against an installed copy: `python -m tests.deploy.installed VENV`. scripts/check-install runs it."""

import re
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import httpx

from tests.instance import ROOT, Instance
from tests.mcp_client import MODERN, envelope

PACKAGES = ("contextsite", "sources", "inbox", "skills", "scheduling")


def check_files(venv):
    [packages] = venv.glob("lib/python*/site-packages")
    listing = ["git", "ls-tree", "-r", "-z", "--name-only", "HEAD", *PACKAGES, "templates", "static", "docs"]
    names = subprocess.run(listing, cwd=ROOT, check=True, capture_output=True, text=True).stdout.split("\0")[:-1]
    places = [name if name.startswith(PACKAGES) else f"contextsite/{name}" for name in names]
    missing = [place for place in places if not (packages / place).is_file()]
    assert names and not missing, f"Not installed: {missing}"


def check_pages(instance):
    with httpx.Client(base_url=instance.url, follow_redirects=True, timeout=60) as browser:
        assert "Welcome to Context" in browser.get(instance.sign_in_link).text
        paths = ("/", "/leave/", "/queue/", "/playbooks/", "/admin/")
        pages = "".join(browser.get(path).raise_for_status().text for path in paths)
        assets = set(re.findall(r'"(/static/[^"]+)"', pages))
        assert {".css", ".js"} <= {Path(asset).suffix for asset in assets}, assets
        for asset in assets:
            browser.get(asset).raise_for_status()


def check_main_job(instance):
    owner, guest = instance.api(), instance.api("--guest", "dana@guest.example")

    def post(client, path, **body):
        return client.post(path, json=body).raise_for_status().json()

    update = post(guest, "updates/", title="Need your sign-off", work_status="blocked")
    assert post(owner, "chat/", message="met Ana Ruiz from Globex, follow up next Friday")["filed"]
    assert "Ana Ruiz" in post(owner, "chat/", message="Who do I know at Globex?")["reply"]
    assert "Need your sign-off" in post(owner, "playbooks/daily-rundown/run/")["text"]
    post(owner, f"updates/{update['id']}/acknowledge/")
    assert guest.get("updates/").json()["results"][0]["ack_status"] == "acknowledged"

    headers, body = envelope("tools/list", {}, MODERN)
    assert owner.post(f"{instance.url}/mcp", headers=headers, json=body).json()["result"]["tools"]

    post(owner, "reminders/", title="Water the ferns", due_at=datetime.now(UTC).isoformat())
    deadline = time.monotonic() + 90
    while "Water the ferns" not in owner.get("updates/").text:
        assert time.monotonic() < deadline, "The worker never brought the reminder."
        time.sleep(0.2)


def main(venv):
    check_files(venv)
    with Instance(f"{venv}-home", command=[str(venv / "bin/contextsite")], DATABASE_URL="") as instance:
        for leak in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
            instance.env.pop(leak, None)
        instance.start()
        try:
            check_pages(instance)
            check_main_job(instance)
            assert instance.stop() == 0
            assert '"level"' not in instance.output, "It logged a problem."
        except Exception:
            print(instance.output, file=sys.stderr)
            raise


if __name__ == "__main__":
    main(Path(sys.argv[1]))
