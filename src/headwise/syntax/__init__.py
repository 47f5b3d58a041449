"""What the studies of syntax in heads share: arcs, the predictions of heads, and their scores."""
