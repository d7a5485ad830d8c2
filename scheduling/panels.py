from contextsite.web.slots import NavItem, navigation

navigation.add(NavItem("Schedules", "schedules", "clock", group="System"), order=70)
