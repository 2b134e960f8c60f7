"""What the index knows of memories together: links, lifetimes, the graph and conflicts."""
