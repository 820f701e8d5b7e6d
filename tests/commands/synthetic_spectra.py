"""Spectra that are known, and their noisy functions of τ."""

import numpy as np


def peaks(omega, centres, widths, weights):
    shapes = np.exp(-(((omega[:, None] - centres) / widths) ** 2) / 2) / np.asarray(widths)
    return shapes @ weights / np.sqrt(2 * np.pi) / np.sum(weights)


def fermion_green(tau, beta, spectrum):
    omega = np.linspace(-15, 15, 6001)
    kernel = np.exp(-np.outer(tau, omega) - np.logaddexp(0, -beta * omega))
    return kernel @ spectrum(omega) * (omega[1] - omega[0])


def correlated_noise(tau, random, size=1e-4, length=1.0, count=()):
    """The covariance, and samples of it."""
    covariance = size**2 * np.exp(-np.abs(tau[:, None] - tau) / length)
    return covariance, random.normal(size=(*count, len(tau))) @ np.linalg.cholesky(covariance).T


def random_case(seed):
    """Two or three peaks, at β from 10 to 20, with or without τ = β."""
    random = np.random.default_rng(seed)
    beta, dtau = random.choice([10, 12, 16, 20]), random.choice([0.1, 0.125, 0.2])
    tau = dtau * np.arange(round(beta / dtau) + random.integers(2))
    if seed % 2:
        centres = [-random.uniform(2, 3.5), random.uniform(-0.3, 0.3), random.uniform(2, 3.5)]
        widths = random.uniform([0.5, 0.15, 0.5], [1, 0.5, 1])
    else:
        centres, widths = random.uniform(0.8, 3, 2) * [-1, 1], random.uniform(0.35, 1, 2)
    weights = random.uniform(0.5, 1.5, len(centres))

    def spectrum(omega):
        return peaks(omega, centres, widths, weights)

    covariance, noise = correlated_noise(tau, random, length=random.choice([0.2, 0.5, 1, 2]))
    return tau, fermion_green(tau, beta, spectrum) + noise, covariance, beta, spectrum


def distance(omega, found, true):
    miss = np.abs(found - true)
    return np.sum(np.diff(omega) * (miss[1:] + miss[:-1]) / 2)


def _cluster():
    tau = np.linspace(0, 3, 25)
    return "ground_state", tau, None, np.exp(-np.outer(tau, [1.3, 4.5])) @ [0.8, 0.1], 5e-3


def _band():
    tau = np.linspace(0, 8, 64, endpoint=False)
    green = fermion_green(tau, 8, lambda omega: peaks(omega, [0.7], [1.2], [1]))
    return "fermion", tau, 8, green, 1e-3


def _cold_quasiparticle():
    tau = np.linspace(0, 32, 320, endpoint=False)
    green = fermion_green(tau, 32, lambda omega: peaks(omega, [0.5, -2.5], [0.03, 0.8], [2, 1]))
    return "fermion", tau, 32, green, 1e-3


def _damped_boson():
    tau, omega = np.linspace(0, 6, 48, endpoint=False), np.linspace(-8, 8, 1601)
    true = peaks(np.abs(omega), [1.5], [0.4], [1]) * np.exp(6 * np.minimum(omega, 0))
    return "boson", tau, 6, np.exp(-np.outer(tau, omega)) @ true * 0.01, 2e-3


# Each gives the kernel, the times, β, the exact function and the error of its mean.
KINDS = {
    "cluster": _cluster,
    "band": _band,
    "cold quasiparticle": _cold_quasiparticle,
    "damped boson": _damped_boson,
}


def measured(tau, green, error, seed, bins=100):
    """The mean of noisy bins, and its covariance as they estimate it."""
    noise = correlated_noise(tau, np.random.default_rng(seed), error * bins**0.5, 1, (bins,))[1]
    return green + noise.mean(0), np.cov(noise.T) / bins
