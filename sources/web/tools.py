from sources import registry
from sources.web.provider import Web

registry.built_in.add(Web(), order=90)
