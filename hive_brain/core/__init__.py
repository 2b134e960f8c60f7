"""What every layer uses: errors, folders, locks, settings, databases, dates, text and secrets."""
