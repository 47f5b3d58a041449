"""From inputs to batches, and one pass of the model over them."""
