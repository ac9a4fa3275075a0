"""Neural networks. This package and `training` are the only ones that import torch."""
