"""The networks' inputs and files, and the PyTorch modules that training and the accurate model use."""
