from sources import registry
from sources.crm.provider import crm

registry.built_in.add(crm, order=10)
