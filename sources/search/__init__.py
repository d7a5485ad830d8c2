"""One search over the CRM, the queue and the knowledge base."""
