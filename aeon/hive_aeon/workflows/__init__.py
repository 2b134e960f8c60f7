"""Reading and checking workflow notes, and what a kind of step is made of."""
