"""Fine-tuning a model, and measuring one while it trains."""
