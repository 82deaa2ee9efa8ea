"""Training and running image classifiers. Nothing here needs Django, and only `backbone` needs PyTorch."""
