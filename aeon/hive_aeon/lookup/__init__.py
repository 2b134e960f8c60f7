"""Reading and matching what the vault's indexes do not hold."""
