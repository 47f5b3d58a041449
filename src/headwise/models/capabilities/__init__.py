"""What a model can do, and at what cost."""
