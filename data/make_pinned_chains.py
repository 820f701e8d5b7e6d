"""Writes the named chains into pinned_chains.h5, and keeps the stored values of all others.

python3 make_pinned_chains.py build/dqmc ground_polarized 'bridge_*'
"""

import argparse
import fnmatch
import json
import pathlib
import subprocess
import tempfile

import h5py
import numpy as np
import yaml

HERE = pathlib.Path(__file__).parent


def means_of(program: str, config: dict[str, object]) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        path, output = pathlib.Path(folder, "chain.yaml"), pathlib.Path(folder, "chain.h5")
        path.write_text(json.dumps(config))
        subprocess.run([program, "run", path, "-o", output, "--device", "cpu"], check=True)
        with h5py.File(output) as file:
            return {name: group["mean"][()] for name, group in file["observables"].items()}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("program")
parser.add_argument("names", nargs="+", help="of chains in pinned_chains.yaml; * matches any text")
arguments = parser.parse_args()
pinned = yaml.safe_load((HERE / "pinned_chains.yaml").read_text())
chosen: set[str] = set()
for pattern in arguments.names:
    chosen.update(fnmatch.filter(pinned["chains"], pattern) or parser.error(f"no chain {pattern}"))

means = {}
with h5py.File(HERE / "pinned_chains.h5") as stored:
    for chain, keys in pinned["chains"].items():
        if chain in chosen:
            means[chain] = means_of(arguments.program, pinned["shared"] | keys)
        elif chain in stored:
            means[chain] = {name: values[()] for name, values in stored[chain].items()}
# Afresh, since HDF5 does not give back the space of what is deleted.
with h5py.File(HERE / "pinned_chains.h5", "w", libver="latest") as stored:
    for chain, observables in means.items():
        for name, mean in observables.items():
            stored[f"{chain}/{name}"] = mean
