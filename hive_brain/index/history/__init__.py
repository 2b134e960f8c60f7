"""The index of past conversations, kept apart so that their words do not weigh on notes."""
