"""Reading and editing a network from outside."""
