from sources import registry
from sources.knowledge.provider import KnowledgeProvider

registry.built_in.add(KnowledgeProvider())
