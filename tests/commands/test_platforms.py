"""Threads, launchers, drivers and toolkits as they are on other machines."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest
from conftest import ROOT
from stored import assert_same_bits

DEFAULT_THREADS = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}


@pytest.mark.cpu_only
def test_threads_follow_the_affinity_and_are_shared_among_ranks(dqmc):
    cores = sorted(os.sched_getaffinity(0))[:2]

    def device(chosen, ranks=1):
        output = f"{len(chosen)}_{ranks}.h5"
        options = {"env": DEFAULT_THREADS, "preexec_fn": lambda: os.sched_setaffinity(0, chosen)}
        return dqmc.run(output, ranks=ranks, **options).stderr

    assert "CPU, 1 thread\n" in device(cores[:1])
    assert f"CPU, {len(cores)} thread" in device(cores)
    assert "CPU, 1 thread\n" in device(cores, ranks=2)


@pytest.mark.cpu_only
def test_the_threads_of_the_blas_change_no_bit(dqmc):
    settings = "lattice.size=9", "time.beta=0.5", "run={walkers: 1, warmup: 1, sweeps: 1}"
    for threads in ("1", "200"):
        environment = os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
        dqmc.hubbard(*settings, output=f"{threads}.h5", env=environment)
    assert_same_bits("1.h5", "200.h5")


@pytest.mark.cpu_only
def test_a_job_steps_variables_stop_no_command_that_needs_no_ranks(dqmc):
    step = os.environ | {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
    assert subprocess.check_output([dqmc.path, "--version"], env=step).startswith(b"dqmc ")
    dqmc.run("out.h5", env=step | {"DQMC_MPI": "off"})
    assert "spin_af" in dqmc("analyze", "out.h5", env=step).stdout
    assert "0 of 11" in dqmc("progress", "small.yaml", env=step).stdout
    assert dqmc("check", "small.yaml", "--no-timing", ranks=2).stdout.count("lattice:") == 2


@pytest.mark.cpu_only
@pytest.mark.parametrize("variable", ["PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK"])
def test_a_command_without_ranks_works_in_any_task(dqmc, variable):
    dqmc.run("out.h5")
    task = os.environ | {variable: "1"}
    assert "spin_af" in dqmc("analyze", "out.h5", env=task).stdout
    assert "lattice:" in dqmc("check", "small.yaml", "--no-timing", env=task).stdout
    assert "is whole" in dqmc("repair", "out.h5", env=task).stdout
    assert "0 of 11" in dqmc("progress", "small.yaml", env=task).stdout
    if variable == "PMI_RANK":
        assert b"usage" in subprocess.check_output([dqmc.path, "gap", "--help"], env=task)


@pytest.mark.cpu_only
def test_a_launcher_that_gives_only_the_pmix_rank_is_noticed(dqmc):
    words = dqmc.command("run", "small.yaml", ranks=2)
    hidden = ["env", "-u", "OMPI_COMM_WORLD_SIZE", "-u", "OMPI_COMM_WORLD_RANK"]
    at = words.index(dqmc.path)
    result = subprocess.run(words[:at] + hidden + words[at:], capture_output=True, check=True)
    assert b"on 2 ranks" in result.stderr


@pytest.mark.cpu_only
def test_a_run_on_the_cpu_loads_none_of_cudas_libraries(dqmc):
    result = dqmc.run("out.h5", env=os.environ | {"LD_DEBUG": "files"})
    assert "libhdf5" in result.stderr
    assert not re.search("libcu(solver|blas|dart)", result.stderr)


@pytest.mark.gpu_only
def test_a_gpu_that_cannot_be_used_is_a_loud_warning(dqmc):
    no_code = os.environ | {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1"}
    message = dqmc.run("out.h5", device="auto", env=no_code).stderr
    assert "warning: THIS MACHINE HAS A GPU THAT CANNOT BE USED" in message
    assert "rebuild with -DCMAKE_CUDA_ARCHITECTURES=" in message
    assert "device: CPU" in message


@pytest.mark.cpu_only
@pytest.mark.skipif(not shutil.which("cmake"), reason="there is no CMake")
@pytest.mark.parametrize(
    ("release", "compiles", "expected"),
    [
        ("11.8", True, "LEFT OUT, although .* from CUDA 11.8"),
        ("12.4", False, "LEFT OUT, although .*CMAKE_CUDA_HOST_COMPILER.* unsupported GNU version"),
        ("12.4", True, "ON: 75-virtual;80-real;90-real;90-virtual"),
    ],
)
def test_a_build_says_why_it_leaves_cuda_out(dqmc, release, compiles, expected):
    """With a stand-in for nvcc, and the answer of an earlier failure in the cache."""
    nvcc = pathlib.Path("nvcc").resolve()
    nvcc.write_text(f"""#!/bin/sh
case $1 in
--version) echo "Cuda compilation tools, release {release}, V{release}.1" ;;
--list-gpu-code) printf 'sm_75\\nsm_80\\nsm_86\\nsm_90\\n' ;;
*) {"true" if compiles else "echo unsupported GNU version; false"} ;;
esac
""")
    nvcc.chmod(0o755)
    pathlib.Path("CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
project(probe NONE)
include("{ROOT}/cmake/cuda.cmake")
message("${{DQMC_HAS_CUDA}}: ${{CMAKE_CUDA_ARCHITECTURES}}")
""")
    words = ["cmake", "-B", "build", "-DDQMC_CUDA=ON", "-DCMAKE_CUDA_COMPILER=NOTFOUND"]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("CUDA")}
    environment["PATH"] = f"{nvcc.parent}:{os.environ['PATH']}"
    result = subprocess.run(words, env=environment, capture_output=True, text=True, check=True)
    assert re.search(expected, " ".join(result.stderr.split()))
