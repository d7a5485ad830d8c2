from contextsite.web.slots import NavItem, navigation

navigation.add(NavItem("Sources", "sources", "plug", group="System"), order=60)
