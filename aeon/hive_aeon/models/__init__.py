"""What AEON does with language models, besides the agent."""
