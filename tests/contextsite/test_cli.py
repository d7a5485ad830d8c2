import re

from tests.instance import ROOT, Instance


def test_with_no_command_it_lists_its_own_and_each_is_documented(tmp_path):
    instance = Instance(tmp_path / "home", DATABASE_URL="")
    listed = set(re.findall(r"^  (\w+) +\S", instance.run().stdout, re.MULTILINE))
    documented = set(re.findall(r"`([a-z_]+)[ `]", (ROOT / "docs/settings.md").read_text().partition("## Commands")[2]))
    assert {"up", "doctor", "backup"} <= listed - {"seed_demo"} <= documented
    assert instance.run("--version").stdout.startswith("Context")


def test_a_damaged_database_is_explained_in_one_line(tmp_path):
    instance = Instance(tmp_path / "home", DATABASE_URL="")
    (instance.home / "context.sqlite3").write_text("not a database" * 100)
    [line] = instance.run("prepare", check=False).stderr.splitlines()
    assert "not a database" in line and "contextsite doctor" in line
