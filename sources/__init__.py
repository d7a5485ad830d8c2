"""Where the owner's knowledge lives: the provider contract, and a folder for each provider."""
