"""The knowledge base: Markdown pages that the owner can also edit by hand."""
