from sources import registry
from sources.calendar.provider import CalendarProvider

registry.built_in.add(CalendarProvider())
