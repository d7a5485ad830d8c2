"""The pages under /crm/."""
