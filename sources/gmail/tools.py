from sources import registry
from sources.gmail.provider import GmailProvider

registry.built_in.add(GmailProvider())
