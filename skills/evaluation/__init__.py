"""`contextsite eval`: behaviour cases for the configured model, run in a throw-away Context."""
