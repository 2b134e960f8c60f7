"""Operations on the whole: status, events, undo, usage, setting up, and running any operation."""
