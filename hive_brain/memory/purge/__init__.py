"""`forget --purge`: erasing every trace of a memory."""
