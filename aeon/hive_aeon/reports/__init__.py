"""What a person is told: all that waits for them, and the digest of a period."""
