from contextsite.web.slots import NavItem, navigation

navigation.add(NavItem("Today", "today", "today"), order=0)
