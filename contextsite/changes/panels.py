from contextsite.web.slots import NavItem, navigation

navigation.add(NavItem("Activity", "activity", "history", group="System", also=("/audit/",)), order=80)
