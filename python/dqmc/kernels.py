"""How a spectrum gives a function of τ: G(τ) = ∫ A(ω) K(τ, ω) dω."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .errors import BadInput, unknown

KERNELS = ("fermion", "boson", "ground_state")


@dataclass(frozen=True)
class Kernel:
    """K = e^{−τω}/(1 + e^{−βω}) for fermions, and e^{−τω} for the others.

    The latter grows without bound at ω < 0, where A falls as fast. So the fit is of A/factor,
    whose kernel is bounded.
    """

    kind: str
    tau: Array
    span: float  # β, or the last time if the data end earlier

    @property
    def reach(self) -> float:
        """The times cannot tell higher frequencies apart, or do not see them."""
        unseen = max(self.tau[0], self.span - self.tau[-1])
        return float(np.pi / max(np.diff(self.tau).min(), unseen))

    def bounded(self, omega: Array) -> Array:
        values: Array = np.exp(self._log_factor(omega) - np.outer(self.tau, omega))
        return values

    def factor(self, omega: Array) -> Array:
        if self.kind == "fermion":
            return np.ones_like(omega)
        values: Array = np.exp(self._log_factor(omega))
        return values

    def _log_factor(self, omega: Array) -> Array:
        scaled, is_ground_state = self.span * omega, self.kind == "ground_state"
        values: Array = np.minimum(scaled, 0) if is_ground_state else -np.logaddexp(0, -scaled)
        return values


def _longest_step(tau: Array, span: float) -> float:
    """By which the times may fall short of an end."""
    return 1.1 * span / len(tau)


def _require_range(kind: str, tau: Array, span: float) -> None:
    """Weight at ω shows only within 1/|ω| of an end: of τ = 0 for ω > 0, and of β for ω < 0. What
    the times miss would be made up. Only a fermion has much weight far below zero."""
    step, is_fermion = _longest_step(tau, span), kind == "fermion"
    needs = f"the {kind} kernel needs times " + (
        f"over the whole range from 0 to beta = {span:g}" if is_fermion else "from 0 on"
    )
    if max(tau[0], span - tau[-1]) > step:
        advice = "; if G(tau) = G(beta - tau), add the mirrored half" if is_fermion else ""
        raise BadInput(f"tau: covers only the range {tau[0]:g} to {tau[-1]:g}, and {needs}{advice}")
    # Far from the ends, the function is smooth, and the times may be sparse.
    from_end = np.minimum(tau[:-1], span - tau[1:]) if is_fermion else tau[:-1]
    is_hole = np.diff(tau) > np.maximum(3 * from_end, max(2 * step, span / 5))
    if is_hole.any():
        k = is_hole.argmax()
        raise BadInput(f"tau: leaves out the range {tau[k]:g} to {tau[k + 1]:g}, and {needs}")


def kernel_of(kind: str, tau: Array, beta: float | None) -> Kernel:
    if kind not in KERNELS:
        raise BadInput(f"kernel: {unknown('kernel', kind, KERNELS)}")
    if tau[0] < 0:
        raise BadInput(f"tau: starts at {tau[0]}, before 0")
    span = float(tau[-1])
    if kind != "ground_state":
        if beta is None or not np.isfinite(beta) or span > beta * (1 + 1e-6):
            raise BadInput(f"beta: is {beta}, and the {kind} kernel needs one of at least {span}")
        # Only the fermion's kernel holds β, so a boson may end early.
        if kind == "fermion" or beta - span <= _longest_step(tau, beta):
            span = float(beta)
    _require_range(kind, tau, span)
    return Kernel(kind, tau, span)
