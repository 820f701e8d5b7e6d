"""Determinant quantum Monte Carlo: runs, their results, spectra and fits."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .collapses import collapse as collapse
    from .continuation import maxent as maxent
    from .continuation import spectrum as spectrum
    from .crossings import crossing as crossing
    from .errors import BadInput as BadInput
    from .errors import Doubt as Doubt
    from .errors import RunFailed as RunFailed
    from .extrapolation import extrapolate as extrapolate
    from .gaps import gap as gap
    from .results import Run as Run
    from .results import open as open
    from .run_spectra import spectra as spectra
    from .running import run as run

# Imported at first use, so that the command `dqmc` does not wait for SciPy and xarray.
_MODULES = {
    "BadInput": "errors",
    "Doubt": "errors",
    "Run": "results",
    "RunFailed": "errors",
    "collapse": "collapses",
    "crossing": "crossings",
    "extrapolate": "extrapolation",
    "gap": "gaps",
    "maxent": "continuation",
    "open": "results",
    "run": "running",
    "spectra": "run_spectra",
    "spectrum": "continuation",
}
__all__ = sorted(_MODULES.keys() - {"open"})  # `import *` must not hide the built-in


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'dqmc' has no attribute '{name}'")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return list(_MODULES)
