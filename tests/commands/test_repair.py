"""`dqmc repair` gives the file back byte for byte, or leaves it alone."""

import os
import pathlib
import random
import shutil

import pytest
from stored import assert_same_bits

SECTOR = 4096
FILE, PARITY = pathlib.Path("out.h5"), pathlib.Path("out.h5.dqmc-parity")
LARGE = "measure.time_displaced=true", "run.walkers=4"


def spoil(data, first, length, rng):
    length = min(length, len(data) - first)
    data[first : first + length] = rng.choice([bytes, rng.randbytes])(length)


def damaged_copy(whole, rng, sectors, share):
    data, length = bytearray(whole), int(share * len(whole))
    count = -(-len(whole) // SECTOR)
    kind = rng.randrange(5)
    if kind == 0:
        del data[-length:]
    elif kind == 1:
        spoil(data, rng.choice([0, rng.randrange(len(whole) - length)]), length, rng)
    elif kind == 2:
        for sector in rng.sample(range(count - 1), sectors):
            data[sector * SECTOR + rng.randrange(SECTOR)] ^= 1 << rng.randrange(8)
    else:
        ends = [0, 1, count - 2, count - 1] if kind == 3 else []
        for sector in ends + rng.sample(range(count), sectors - len(ends)):
            spoil(data, sector * SECTOR, SECTOR, rng)
    return bytes(data)


def repair(dqmc, damaged, status=None):
    for old in pathlib.Path().glob("*.dqmc-damaged*"):
        old.unlink()
    FILE.unlink()
    FILE.write_bytes(damaged)
    return dqmc("repair", FILE, status=status)


@pytest.mark.parametrize(
    "settings", [(), pytest.param(LARGE, marks=pytest.mark.long)], ids=["small", "large"]
)
def test_damage_within_the_promise_is_restored_exactly(dqmc, settings):
    dqmc.hubbard(*settings)
    whole, rng = FILE.read_bytes(), random.Random(1)
    if settings:
        assert len(whole) > 2e6
        assert PARITY.stat().st_size <= 0.04 * len(whole)
    for _ in range(100 if dqmc.device == "cpu" else 8):
        damaged = damaged_copy(whole, rng, 8, 0.02)
        repair(dqmc, damaged, 0)
        assert FILE.read_bytes() == whole
        assert pathlib.Path("out.h5.dqmc-damaged").read_bytes() == damaged


@pytest.mark.cpu_only
def test_worse_damage_is_restored_exactly_or_refused(dqmc):
    dqmc.hubbard(*LARGE)
    whole, parity, rng, refused = FILE.read_bytes(), PARITY.read_bytes(), random.Random(2), 0
    for _ in range(50):
        damaged = damaged_copy(whole, rng, rng.randrange(9, 40), rng.uniform(0.021, 0.06))
        result = repair(dqmc, damaged)
        assert (result.returncode, FILE.read_bytes()) in ((0, whole), (2, damaged))
        assert PARITY.read_bytes() == parity
        refused += result.returncode == 2
    assert 5 < refused < 45


@pytest.mark.cpu_only
def test_stale_parity_never_changes_a_file(dqmc, data):
    """The two checkpoints differ in so little that the older could be decoded from the newer."""
    settings = "measure={groups: [], bridge: false}", "run.warmup=100", "run.walltime=0s"
    settings += "stabilization.interval=4", "sampler.global_moves=0"
    dqmc.hubbard(*settings, status=75)
    older, stale = FILE.read_bytes(), PARITY.read_bytes()
    dqmc.hubbard(*settings, status=75)
    newer, right = FILE.read_bytes(), PARITY.read_bytes()
    starts = range(0, len(newer), SECTOR)
    assert 0 < sum(older[k : k + SECTOR] != newer[k : k + SECTOR] for k in starts) <= 8
    damaged = bytes(100) + newer[100:]
    format_1 = (data / "formats/version1_gauge.h5").read_bytes()
    for content, status in ((damaged, 2), (format_1, 0), (newer, 0)):
        PARITY.write_bytes(stale)
        result = repair(dqmc, content, status)
        assert "another checkpoint" in result.stdout + result.stderr
        assert FILE.read_bytes() == content
    assert PARITY.read_bytes() == right

    # What a kill between the two renames leaves.
    PARITY.rename(f"{PARITY}-tmp")
    PARITY.write_bytes(stale)
    repair(dqmc, damaged, 0)
    assert (FILE.read_bytes(), PARITY.read_bytes()) == (newer, right)

    # Both stamps are lost, or a sector of the older checkpoint brings that one's.
    unstamped = newer.replace(b"dqmc-checkpoint-", bytes(16))
    first = older.index(b"dqmc-checkpoint-")
    torn = newer[:first] + older[first : first + 100] + newer[first + 100 :]
    for content in (unstamped, torn):
        PARITY.write_bytes(stale)
        repair(dqmc, content, 2)
        pathlib.Path(f"{PARITY}-tmp").write_bytes(right)
        repair(dqmc, content, 0)
        assert (FILE.read_bytes(), PARITY.read_bytes()) == (newer, right)


@pytest.mark.cpu_only
def test_run_and_analyze_name_the_command(dqmc):
    dqmc.run("straight.h5")
    dqmc.run(FILE, "run.sweeps=3")
    whole = FILE.read_bytes()
    assert "is whole" in repair(dqmc, whole, 0).stdout
    os.truncate(FILE, len(whole) - 3000)
    assert "`dqmc repair out.h5`" in dqmc("analyze", FILE, status=2).stderr
    shutil.move("out.h5.dqmc-previous", "previous")
    assert "`dqmc repair out.h5`" in dqmc.run(FILE, status=2).stderr
    shutil.move("previous", "out.h5.dqmc-previous")
    aside = pathlib.Path("out.h5.dqmc-damaged").resolve()
    assert f"`dqmc repair {aside}`" in dqmc.run(FILE).stderr
    dqmc("repair", aside)
    assert aside.read_bytes() == whole
    dqmc.run(aside)
    assert_same_bits("straight.h5", aside)


@pytest.mark.cpu_only
def test_a_file_without_parity_is_valid(dqmc):
    dqmc.run(FILE, "run.sweeps=2")
    dqmc.run(FILE, "run.parity=false")
    assert not PARITY.exists()
    whole = FILE.read_bytes()
    assert dqmc.analyze(FILE)["samples"] == 21
    assert "no parity" in repair(dqmc, whole, 0).stdout
    assert "no parity" in repair(dqmc, whole[:-9000], 2).stderr
    assert "No such file" in dqmc("repair", "absent.h5", status=2).stderr


@pytest.mark.cpu_only
def test_a_folder_is_repaired_file_by_file(dqmc):
    dqmc.run("scan", "scan={model.J: [1, 2]}")
    whole = pathlib.Path("scan/J=2.h5").read_bytes()
    pathlib.Path("scan/J=2.h5").write_bytes(bytes(SECTOR) + whole[SECTOR:])
    first, second = dqmc("repair", "scan").stdout.splitlines()
    assert "J=1.h5 is whole" in first
    assert "J=2.h5 is restored" in second
    assert pathlib.Path("scan/J=2.h5").read_bytes() == whole
    os.mkdir("empty")
    assert "no results files" in dqmc("repair", "empty", status=2).stderr
