"""Each fault ends in the straight run's results, or in an error with the last good state there."""

import os
import pathlib
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest
from stored import assert_same_bits, assert_same_to_rounding, sweeps_done, wait_for_sweep

pytestmark = pytest.mark.cpu_only
ENDLESS = "run.sweeps=1000000", "run.checkpoint_every=0s"


@pytest.mark.parametrize("config", ["small.yaml", "hubbard.yaml"])
def test_kill_9_loses_only_the_work_since_the_last_checkpoint(dqmc, request, config):
    """Every other kill waits for a checkpoint to be half written."""
    rng, done, half_written = random.Random(1), 0, 0
    draft = pathlib.Path("killed.h5.dqmc-tmp")
    for kill in range(request.config.getoption("kills")):
        process = dqmc.start("killed.h5", *ENDLESS, config=config)
        wait_for_sweep(process, "killed.h5", done + 1)
        time.sleep(rng.uniform(0, 0.03))
        while kill % 2 == 0 and not draft.exists():
            assert process.poll() is None
        process.kill()
        process.wait()
        half_written += draft.exists()
        assert sweeps_done("killed.h5") > done
        done = sweeps_done("killed.h5")
    print(f"{half_written} kills left a half-written checkpoint")
    assert half_written > 0
    for output in ("killed.h5", "straight.h5"):
        dqmc.run(output, f"run.sweeps={done}", config=config)
    assert_same_bits("straight.h5", "killed.h5")
    assert not [name for name in os.listdir() if name.endswith(("-tmp", "-lock"))]


def two_checkpoints(dqmc):
    dqmc.run("straight.h5")
    for sweeps in (2, 4):
        dqmc.run("good.h5", f"run.sweeps={sweeps}")
    return bytearray(pathlib.Path("good.h5").read_bytes())


def resume_from(dqmc, damaged):
    """Returns whether the damage was noticed."""
    pathlib.Path("out.h5").write_bytes(damaged)
    pathlib.Path("out.h5.dqmc-previous").unlink(missing_ok=True)
    shutil.copy("good.h5.dqmc-previous", "out.h5.dqmc-previous")
    noticed = "damaged, so the run goes on from the checkpoint before" in dqmc.run("out.h5").stderr
    assert_same_bits("straight.h5", "out.h5")
    if noticed:
        assert pathlib.Path("out.h5.dqmc-damaged").read_bytes() == damaged
        os.remove("out.h5.dqmc-damaged")
    return noticed


def test_a_truncated_checkpoint_gives_way_to_the_one_before(dqmc):
    whole = two_checkpoints(dqmc)
    for length in (0, 7, 2000, len(whole) // 2, len(whole) - 5000):
        assert resume_from(dqmc, whole[:length])


def test_a_flipped_bit_is_noticed_unless_it_lies_in_padding(dqmc):
    whole, rng, noticed = two_checkpoints(dqmc), random.Random(2), 0
    for _ in range(20):
        damaged = whole.copy()
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        noticed += resume_from(dqmc, damaged)
    assert noticed > 10


def test_analyze_reports_damage_or_the_right_results(dqmc):
    whole, rng = two_checkpoints(dqmc), random.Random(3)
    right = dqmc("analyze", "good.h5", "--format", "csv").stdout
    for _ in range(60):
        damaged, length = whole.copy(), rng.choice([1, 8, 500])
        first = rng.randrange(rng.choice([4000, len(whole) - length]))
        damaged[first : first + length] = rng.randbytes(length)
        pathlib.Path("out.h5").write_bytes(damaged)
        words = dqmc.command("analyze", "out.h5", "--format", "csv")
        result = subprocess.run(words, capture_output=True, text=True, timeout=20, check=False)
        assert (result.returncode, result.stdout) in ((0, right), (2, "")), result.stderr
        assert result.returncode == 0 or "out.h5" in result.stderr


@pytest.mark.parametrize("cause", ["No space left on device", "File too large"])
def test_a_failed_write_leaves_both_checkpoints(dqmc, cause):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    two_checkpoints(dqmc)
    files = [pathlib.Path(name) for name in ("good.h5", "good.h5.dqmc-previous")]
    before = [file.read_bytes() for file in files]
    if "space" in cause:
        os.symlink("/dev/full", "good.h5.dqmc-tmp")
    result = dqmc.run("good.h5", status=1, preexec_fn=limit_files if "large" in cause else None)
    assert f"good.h5: cannot be written: {cause}" in result.stderr
    assert [file.read_bytes() for file in files] == before
    dqmc.run("good.h5")
    assert_same_bits("straight.h5", "good.h5")


def ranks_of(launcher):
    listing = subprocess.check_output(["pgrep", "-P", str(launcher.pid)], text=True)
    return sorted(int(word) for word in listing.split())


@pytest.mark.parametrize(("rank", "number"), [(0, "SIGKILL"), (2, "SIGKILL"), (1, "SIGTERM")])
def test_the_end_of_one_rank_ends_the_job(dqmc, rank, number):
    job = dqmc.start("out.h5", *ENDLESS, ranks=3)
    wait_for_sweep(job, "out.h5", 6)
    os.kill(ranks_of(job)[rank], getattr(signal, number))
    assert job.wait(timeout=60) == (75 if number == "SIGTERM" else 128 + signal.SIGKILL)
    sweeps = f"run.sweeps={sweeps_done('out.h5')}"
    for output in ("out.h5", "straight.h5"):
        dqmc.run(output, sweeps)
    assert_same_to_rounding("straight.h5", "out.h5", 1e-12)


def test_the_file_and_the_memory_do_not_grow_with_the_sweeps(dqmc):
    peaks, sizes = [], []
    for sweeps in (1024, 8192):
        settings = "lattice.size=[2, 1]", f"run.sweeps={sweeps}"
        peaks.append(dqmc.peak_bytes(f"{sweeps}.h5", *settings))
        sizes.append(os.path.getsize(f"{sweeps}.h5"))
    assert sizes[1] < 1.01 * sizes[0]
    assert peaks[1] < peaks[0] + 5e6
