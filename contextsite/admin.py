from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin
from django.contrib.auth.models import Group

# Importing these registers their models, which Context does not use: editing them would change nothing.
import allauth.account.admin  # isort: skip
import allauth.socialaccount.admin  # noqa: F401  # isort: skip
import django.contrib.auth.admin  # noqa: F401  # isort: skip

admin.site.unregister([EmailAddress, Group, SocialAccount, SocialApp, SocialToken])
