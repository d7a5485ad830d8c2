import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr

from contextsite.dates import describe_repeat, localize, next_occurrence, occurrences, parse_repeat

NEW_YORK, BERLIN, TOKYO = map(ZoneInfo, ("America/New_York", "Europe/Berlin", "Asia/Tokyo"))


def series(repeat, start, zone=UTC, limit=4, after=None):
    """The occurrences in UTC, from the start unless `after` is given."""
    start = datetime.fromisoformat(start)
    after = datetime.fromisoformat(after) if after else localize(start, zone) - timedelta(days=1, seconds=-1)
    found = occurrences(repeat, start=start, after=after, zone=zone, limit=limit)
    return [f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}" for moment in found]


def days(*args, **options):
    return [moment[:10] for moment in series(*args, **options)]


def test_local_time_is_kept_across_a_clock_change():
    assert series("FREQ=DAILY", "2027-03-27 08:15", BERLIN, 2) == ["2027-03-27 07:15", "2027-03-28 06:15"]


def test_local_time_is_kept_when_the_owner_moves():
    assert series("FREQ=DAILY", "2027-03-27 08:15", TOKYO, 1, "2027-06-01T00:00Z") == ["2027-06-01 23:15"]


def test_a_skipped_time_fires_just_after_the_gap():
    assert series("FREQ=DAILY", "2027-03-14 02:30", NEW_YORK, 2) == ["2027-03-14 07:00", "2027-03-15 06:30"]


def test_a_repeated_hour_fires_once_at_its_first_pass():
    assert series("FREQ=DAILY", "2027-11-07 01:30", NEW_YORK, 2) == ["2027-11-07 05:30", "2027-11-08 06:30"]
    second_pass = datetime(2027, 11, 7, 1, 10, fold=1, tzinfo=NEW_YORK)
    following = next_occurrence("FREQ=DAILY", start=datetime(2027, 1, 1, 1, 30), after=second_pass, zone=NEW_YORK)
    assert following.day == 8


def test_an_hourly_repeat_is_not_doubled_by_the_gap():
    assert [t[11:] for t in series("FREQ=HOURLY", "2027-03-14 01:00", NEW_YORK, 3)] == [
        "06:00",
        "07:00",
        "08:00",
    ]


def test_a_yearly_repeat_advances_when_the_local_date_is_ahead_of_utc():
    found = series("FREQ=YEARLY", "2027-05-12 06:00", TOKYO, 2, "2027-05-11T20:00Z")
    assert found == ["2027-05-11 21:00", "2028-05-11 21:00"]


@pytest.mark.parametrize("repeat", ["FREQ=MONTHLY", "FREQ=MONTHLY;BYMONTHDAY=30"])
def test_short_months_clamp_and_keep_the_anchor_day(repeat):
    assert days(repeat, "2027-01-30 09:00") == ["2027-01-30", "2027-02-28", "2027-03-30", "2027-04-30"]


def test_a_leap_day_clamps():
    assert days("FREQ=YEARLY", "2028-02-29", limit=5)[-2:] == ["2031-02-28", "2032-02-29"]


def test_count_and_until_end_a_series():
    assert days("FREQ=DAILY;COUNT=3", "2027-01-01", after="2027-01-02T00:00Z") == ["2027-01-03"]
    assert len(series("FREQ=DAILY;UNTIL=20270102", "2027-01-01 23:00", NEW_YORK)) == 2
    assert len(series("FREQ=DAILY;UNTIL=20270102T230000Z", "2027-01-01 23:00", NEW_YORK)) == 1


def test_a_series_with_no_further_match_ends():
    assert series("FREQ=DAILY;INTERVAL=7;BYDAY=SU", "2027-06-07") == []
    assert days("FREQ=YEARLY", "9998-06-01") == ["9998-06-01", "9999-06-01"]


def test_no_repeat_means_the_start_alone():
    assert days("", "2027-06-07") == ["2027-06-07"]


@pytest.mark.parametrize(
    "repeat",
    [
        "FREQ=HOURLY;INTERVAL=7",
        "FREQ=DAILY;INTERVAL=3;BYHOUR=9,17",
        "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU",
        "FREQ=WEEKLY;INTERVAL=3;BYDAY=MO,SU;WKST=SU",
        "FREQ=MONTHLY;INTERVAL=5;BYDAY=-1FR,2MO",
        "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
        "FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13",
        "FREQ=MONTHLY;BYMONTHDAY=1,-1;COUNT=40",
        "FREQ=YEARLY;INTERVAL=2;BYMONTH=11;BYDAY=4TH",
        "FREQ=YEARLY;BYDAY=20MO",
    ],
)
def test_agrees_with_dateutil_where_nothing_clamps(repeat):
    chance = random.Random(repeat)
    for _ in range(8):
        start = datetime(2020, 1, 1) + timedelta(minutes=chance.randrange(1_000_000))
        after = start + timedelta(hours=chance.randrange(-100, 30_000))
        found = occurrences(repeat, start=start, after=after.replace(tzinfo=UTC), zone=UTC, limit=5)
        expected = rrulestr(repeat, dtstart=start).xafter(after, count=5)
        assert [moment.replace(tzinfo=None) for moment in found] == list(expected)


@pytest.mark.parametrize("name", ["America/New_York", "Australia/Lord_Howe", "America/Santiago", "Europe/Dublin"])
@pytest.mark.parametrize("clock", ["00:30", "01:30", "02:15", "23:30"])
def test_a_daily_repeat_comes_once_on_every_day_of_a_year(name, clock):
    zone, start = ZoneInfo(name), datetime.fromisoformat(f"2027-01-01 {clock}")
    moment = localize(start, zone)
    for day in range(1, 366):
        moment = next_occurrence("FREQ=DAILY", start=start, after=moment, zone=zone)
        assert moment.date() == start.date() + timedelta(day)


@pytest.mark.parametrize(
    ("text", "repeat", "words"),
    [
        ("", "", ""),
        ("Weekly", "FREQ=WEEKLY", "every week"),
        ("weekdays", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", "every weekday"),
        ("every other Tuesday", "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU", "every other Tuesday"),
        ("Mon, Wed & Fri", "FREQ=WEEKLY;BYDAY=MO,WE,FR", "every Monday, Wednesday and Friday"),
        (
            "every weekday except Friday",
            "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH",
            "every Monday, Tuesday, Wednesday and Thursday",
        ),
        ("the last Friday of the month", "FREQ=MONTHLY;BYDAY=-1FR", "every month on the last Friday"),
        ("the 30th", "FREQ=MONTHLY;BYMONTHDAY=30", "every month on the 30th"),
        ("quarterly", "FREQ=MONTHLY;INTERVAL=3", "every 3 months"),
        ("every 12 May", "FREQ=YEARLY;BYMONTH=5;BYMONTHDAY=12", "every year on 12 May"),
        ("daily at 5pm", "FREQ=DAILY;BYHOUR=17;BYMINUTE=0", "every day at 17:00"),
        ("daily until 30 June 2030", "FREQ=DAILY;UNTIL=20300630", "every day until 30 June 2030"),
        (" rrule:count=6;freq=weekly; ", "FREQ=WEEKLY;COUNT=6", "every week, 6 times"),
        (
            "first working day of every month",
            "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1",
            "every month on the first weekday",
        ),
    ],
)
def test_parse_and_describe(text, repeat, words):
    now = datetime(2027, 6, 7, tzinfo=UTC)
    assert parse_repeat(text, now=now) == parse_repeat(repeat) == parse_repeat(words, now=now) == repeat
    assert describe_repeat(repeat) == words


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("banana", "not a repeat"),
        ("tomorrow", "not a repeat"),
        ("every day in winter", "not a repeat"),
        ("every 5 minutes", "whole hours"),
        ("FREQ=SECONDLY", "too often"),
        ("FREQ=MINUTELY;INTERVAL=5", "too often"),
        ("FREQ=HOURLY;BYMINUTE=0,1,2", "too often"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "never"),
        ("FREQ=MONTHLY;BYDAY=6MO", "never"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL"),
        ("FREQ=DAILY;UNTIL=soon", "UNTIL"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20300101", "not both"),
        ("FREQ=YEARLY;BYWEEKNO=3", "BYWEEKNO"),
        ("BYDAY=MO", "FREQ"),
        ("daily" * 101, "500"),
    ],
)
def test_a_bad_repeat_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_repeat(text)
