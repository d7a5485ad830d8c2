from contextsite import mail, options
from contextsite.errors import Invalid
from contextsite.web.slots import NavItem, Panel, SettingsSection, navigation, panels, settings_sections


def _send_test_mail() -> str:
    if not (mail.is_configured() and options.owner_emails()):
        raise Invalid("It needs a mail server here, and your address under Profile.")
    mail.send(options.owner_emails()[0], "A test from Context", "Mail from Context reaches you.")
    return f"Sent a test message to {options.owner_emails()[0]}."


navigation.add(NavItem("Settings", "settings", "settings", group="System"), order=99)
settings_sections.add(
    SettingsSection(
        "profile",
        "Profile",
        "Who you are, and what your dates mean.",
        [
            options.OWNER_NAME,
            options.OWNER_ID,
            options.OWNER_TIMEZONE,
            options.OWNER_DATE_ORDER,
            options.OWNER_DEFAULT_HOUR,
            options.QUIET_HOURS,
        ],
    ),
    order=0,
)
panels["settings.profile"].add(Panel("identity/account_panel.html"))
settings_sections.add(
    SettingsSection(
        "mail",
        "Mail",
        "Sign-in codes for guests, and notifications when Slack is not connected.",
        [options.EMAIL_URL, options.EMAIL_FROM],
        test=_send_test_mail,
    ),
    order=40,
)
