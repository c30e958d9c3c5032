"""The cases. Importing this adds them."""

from library import attention, core, mamba2, products, rows, variations

__all__ = ["attention", "core", "mamba2", "products", "rows", "variations"]
