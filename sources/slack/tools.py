from sources import registry
from sources.slack.provider import Slack

registry.built_in.add(Slack(), order=50)
