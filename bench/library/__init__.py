"""The cases of the kernel library. Importing this adds them."""

from library import attention, mamba2, products, rows, variations

__all__ = ["attention", "mamba2", "products", "rows", "variations"]
