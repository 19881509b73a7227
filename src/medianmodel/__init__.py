"""Choose one regression model when predictors are correlated."""

import lazy_loader

# The stub beside this file lists the public names. Each is imported only on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
