"""Every write to the CRM. A `save` returns a remark for the owner, which is usually empty."""
