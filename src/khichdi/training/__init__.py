"""Building and fine-tuning models with PyTorch."""
