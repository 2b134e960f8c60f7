"""Language models: optional, chosen in the settings, and held to a budget."""
