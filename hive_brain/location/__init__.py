"""Which vault is meant, and its state following it when it is renamed or moved."""
