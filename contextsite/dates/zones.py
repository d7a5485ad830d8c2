"""The zone that a time is said in."""

import re
from datetime import timedelta, timezone
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from .pieces import Patterns, Piece, Scene, Unsure
from .vocabulary import CLAUSE_END

patterns = Patterns()

# People write PST all year round, so an abbreviation names its region and not a fixed offset.
_ZONE_NAMES = {
    "UTC": "utc|gmt|zulu",
    "America/Los_Angeles": "pt|pst|pdt|pacific|san francisco|los angeles|california",
    "America/Denver": "mt|mst|mdt|mountain",
    "America/Chicago": "ct|cst|cdt|central|chicago",
    "America/New_York": "et|est|edt|eastern|new york|nyc",
    "Pacific/Honolulu": "hst|hawaii",
    "Europe/London": "bst|uk|london",
    "Europe/Berlin": "cet|cest|central european|berlin|paris",
    "Europe/Athens": "eet|eest",
    "Asia/Kolkata": "ist|india",
    "Asia/Singapore": "sgt|singapore",
    "Asia/Hong_Kong": "hkt|hong kong",
    "Asia/Shanghai": "china|beijing",
    "Asia/Tokyo": "jst|tokyo|japan",
    "Asia/Seoul": "kst",
    "Australia/Sydney": "aest|aedt|sydney",
    "Pacific/Auckland": "nzst|nzdt",
}
_ZONES = {name: zone for zone, names in _ZONE_NAMES.items() for name in names.split("|")}
ZONE = "|".join(sorted(_ZONES, key=len, reverse=True))


@patterns.reads(
    r"(?:utc|gmt) ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?",
    r"(?<=:\d\d )(?P<sign>[+-])(?P<hours>[01]\d)(?P<minutes>\d\d)",
)
def _offset_zone(match: re.Match[str], scene: Scene) -> Piece:
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    return Piece("zone", timezone(-offset if match["sign"] == "-" else offset), weak=True)


@patterns.reads(rf"(?P<name>{ZONE})(?P<time>(?: standard| daylight)? time)?")
def _named_zone(match: re.Match[str], scene: Scene) -> Piece | None:
    name = match["name"]
    if not match["time"] and (len(name) > 4 or name == "nyc"):
        region = name in ("pacific", "mountain", "central", "eastern")
        if not (region and scene.precedes(match.end(), CLAUSE_END)):
            return None
    # CST and IST each name several zones. The owner's own wins.
    own = name.upper() == scene.now.tzname()
    return Piece("zone", scene.zone if own else ZoneInfo(_ZONES[name]), weak=True)


@patterns.reads(r"(?:africa|america|asia|atlantic|australia|europe|pacific)(?:/[a-z_]{1,30}){1,2}")
def _iana_zone(match: re.Match[str], scene: Scene) -> Piece | None:
    if not scene.follows(match.start(), r"[\d:]+ ?(?:[ap]m)?|noon"):
        return None
    try:
        return Piece("zone", ZoneInfo(match[0].title()), weak=True)
    except ZoneInfoNotFoundError:
        raise Unsure(f"Which time zone is “{match[0].title()}”?") from None
