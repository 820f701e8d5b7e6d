"""Hamiltonians that are typed as formulas, and the search for their squares."""

import json
import pathlib

import pytest

SHORT = "run={walkers: 3, warmup: 1, sweeps: 3}", "measure.groups=[]"


def two_orbitals(size, hoppings):
    """A square lattice or a chain, with the amplitudes of a and b along each direction."""
    axes = [[int(k == axis) for k in range(len(size))] for axis in range(len(size))]
    return {
        "type": "custom",
        "size": size,
        "vectors": axes,
        "orbitals": [{"name": name, "position": [0] * len(size)} for name in "ab"],
        "hoppings": [
            {"from": name, "to": name, "offset": offset, "amplitude": amplitude}
            for name, amplitudes in zip("ab", hoppings, strict=True)
            for offset, amplitude in zip(axes, amplitudes, strict=False)
        ],
    }


def written(name, lattice, model, **sections):
    config = {"lattice": lattice, "model": {"type": "hubbard"} | model}
    config |= {"time": {"beta": 2, "dtau": 0.1}} | sections
    pathlib.Path(name).write_text(json.dumps(config))
    return name


def explained(dqmc, config, *settings):
    printed = dqmc("check", config, "--no-timing", settings=settings).stdout
    return [line[2:] for line in printed.splitlines() if line.startswith("# ")]


def is_protected(lines):
    return any(line.startswith("sign: it is 1") for line in lines)


@pytest.mark.parametrize("axes", ["xyz", "xy", "z"])
def test_time_reversal_with_a_sign_on_each_band_protects_the_sign(dqmc, axes):
    squares = [{"square": [{"from": "a", "to": "b", "spin": a}], "strength": -0.3} for a in axes]
    lattice = two_orbitals([3, 2], [[1, 0.5], [-0.5, -1]])
    model = {"mu": -0.5, "interactions": squares}
    config = written("bands.yaml", lattice, model, sampler={"squares": "given"})
    assert is_protected(explained(dqmc, config))
    dqmc.run("out.h5", *SHORT, config=config)
    assert dqmc.means("out.h5")["sign"] == pytest.approx(1, abs=1e-9)
    mixed = "model.fields={operator: {from: a, to: b}, strength: 0.2}"
    assert not is_protected(explained(dqmc, config, mixed))
