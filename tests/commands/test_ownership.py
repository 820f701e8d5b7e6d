"""A run loses no work to its surroundings, and harms no other run's."""

import os
import pathlib
import shutil
import signal
import stat
import subprocess
import tempfile
import threading
import time

import h5py
import pytest
from stored import assert_same_bits, sweeps_done, wait_for_sweep

pytestmark = pytest.mark.cpu_only
ENDLESS = "run.sweeps=1000000"
LOCK = pathlib.Path("out.h5.dqmc-lock")


def test_a_closed_pipe_loses_nothing(dqmc):
    dqmc.run("straight.h5")
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run(dqmc.command("run", "small.yaml"), stdout=writer, stderr=writer, check=True)
    os.close(writer)
    assert_same_bits("straight.h5", "small.h5")
    words = dqmc.command("run", "small.yaml", "-o", "closed.h5")
    subprocess.run(["sh", "-c", '"$@" >&- 2>&-', "sh", *words], check=True)
    assert_same_bits("straight.h5", "closed.h5")
    with open("/dev/full", "w") as full:
        assert subprocess.run(words, stdout=full, check=False).returncode == 1


def test_under_nohup_a_hangup_stops_nothing(dqmc):
    words = dqmc.command("run", "small.yaml", settings=[ENDLESS, "run.checkpoint_every=0s"])
    process = subprocess.Popen(["nohup", *words], stderr=subprocess.DEVNULL)
    wait_for_sweep(process, "small.h5", 1)
    process.send_signal(signal.SIGHUP)
    wait_for_sweep(process, "small.h5", sweeps_done("small.h5") + 5)
    process.terminate()
    assert process.wait() == 75


def test_under_a_time_limit_the_first_large_checkpoint_is_timed_early(dqmc):
    large = "lattice.size=6", "measure.time_displaced=true", "run.warmup=0", ENDLESS
    process = dqmc.start("out.h5", *large, "run.walltime=5m", config="hubbard.yaml")
    wait_for_sweep(process, "out.h5", 1)
    assert sweeps_done("out.h5") < 10
    process.terminate()
    assert process.wait() == 75


@pytest.mark.parametrize("still_running", [False, True])
def test_a_job_whose_files_were_removed_leaves_a_new_run_alone(dqmc, still_running):
    first = dqmc.start("out.h5", ENDLESS)
    wait_for_sweep(first, "out.h5", 0)
    for path in pathlib.Path().glob("out.h5*"):
        path.unlink()
    settings = [ENDLESS] if still_running else []
    second = dqmc.start("out.h5", *settings, config="hubbard.yaml")
    wait_for_sweep(second, "out.h5", 0) if still_running else second.wait()
    first.terminate()
    assert first.wait() == 1
    assert LOCK.exists() == still_running
    with h5py.File("out.h5", locking=False) as file:
        assert b"hubbard" in file["config"][()]
    second.terminate()
    assert second.wait() == (75 if still_running else 0)
    (saved,) = pathlib.Path().glob("out.h5.dqmc-displaced-*")
    sweeps = f"run.sweeps={sweeps_done(saved)}"
    for output in (saved, "straight.h5"):
        dqmc.run(output, sweeps)
    assert_same_bits("straight.h5", saved)


def test_a_lock_that_was_merely_removed_is_made_again(dqmc):
    process = dqmc.start("out.h5", ENDLESS, "run.checkpoint_every=0.05s")
    wait_for_sweep(process, "out.h5", 1)
    LOCK.unlink()
    while not LOCK.exists():
        assert process.poll() is None
    assert "another dqmc" in dqmc.run("out.h5", status=2).stderr
    process.terminate()
    assert process.wait() == 75


def test_a_writer_on_another_node_is_seen_without_the_kernels_lock(dqmc):
    """The lock file of a real run is mirrored under another host's name, with no flock on it."""
    real, ended = dqmc.start("real.h5", ENDLESS), threading.Event()
    wait_for_sweep(real, "real.h5", 0)
    LOCK.touch()

    def mirror():
        while not ended.wait(0.05):
            words = pathlib.Path("real.h5.dqmc-lock").read_text().split()
            with LOCK.open("r+") as lock:
                lock.write(" ".join([*words[:3], "another-node\n"]))

    thread = threading.Thread(target=mirror)
    thread.start()
    try:
        while not LOCK.read_text():
            time.sleep(0.01)
        assert "another dqmc" in dqmc.run("out.h5", status=2).stderr
    finally:
        ended.set()
        thread.join()
        real.terminate()
    assert real.wait() == 75
    dqmc.run("out.h5")
    assert not LOCK.exists()


def test_a_checkpoint_keeps_the_mode_and_goes_through_a_link(dqmc):
    os.mkdir("scratch")
    os.symlink("scratch/real.h5", "out.h5")
    dqmc.run("out.h5", "run.sweeps=1")
    os.chmod("out.h5", 0o640)
    dqmc.run("out.h5")
    assert os.readlink("out.h5") == "scratch/real.h5"
    assert sweeps_done("scratch/real.h5") == 11
    assert {stat.S_IMODE(path.stat().st_mode) for path in pathlib.Path("scratch").iterdir()} == {
        0o640
    }


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")
@pytest.mark.parametrize("mode", [0o777, 0o1777], ids=oct)
def test_the_lock_of_another_users_dead_job_blocks_nothing(dqmc, mode):
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        folder.chmod(mode)
        for source in (dqmc.path, "small.yaml"):
            shutil.copy(source, folder)
        (folder / "small.h5.dqmc-lock").touch(0o644)
        words = [folder / "dqmc", *dqmc.command("run", "small.yaml")[1:]]
        subprocess.run(words, cwd=folder, user=65534, check=True)
        assert sweeps_done(folder / "small.h5") == 11


def modes():
    return {
        (path.is_dir(), stat.S_IMODE(path.stat().st_mode))
        for path in (*pathlib.Path().glob("out.h5*"), *pathlib.Path().glob("out.h5*/*"))
    }


def test_all_companions_follow_the_mode(dqmc):
    saving = "run.save_fields=1"
    dqmc.run("out.h5", saving)
    os.chmod("out.h5", 0o600)
    process = dqmc.start("out.h5", saving, ENDLESS, "run.checkpoint_every=0.05s")
    try:
        wait_for_sweep(process, "out.h5", 12)
        assert stat.S_IMODE(LOCK.stat().st_mode) == 0o600
    finally:
        process.terminate()
    assert process.wait() == 75
    assert modes() == {(False, 0o600), (True, 0o700)}
    os.chmod("out.h5", 0o640)
    dqmc.run("out.h5", saving, "run.warmup=5")
    dqmc("run", "hubbard.yaml", "-o", "out.h5", "--overwrite", settings=[saving])
    assert modes() == {(False, 0o640), (True, 0o750)}
