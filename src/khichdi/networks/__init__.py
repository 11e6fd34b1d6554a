"""PyTorch modules. Training and the accurate model use them; the default path never does."""
