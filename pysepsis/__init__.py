"""From raw expression files to a small sepsis gene panel whose published numbers will hold."""

import lazy_loader

__version__ = "0.2.0"

# Each name in __init__.pyi loads on first use, which keeps `pysepsis --help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
