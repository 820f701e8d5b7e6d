"""The commands and Python snippets of the manual, shortened, and installed copies."""

import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

pytestmark = pytest.mark.cpu_only

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^(?:\$ )?((?:mpirun -n \d )?(?:build/)?dqmc(?:-plot)? .*)", re.MULTILINE)
OF_PYTHON = "plot|spectrum|gap|crossing|collapse|matsubara|self-energy|conductivity|hall|snapshots"
IN_PYTHON = re.compile(rf"(?:build/)?dqmc[ -]({OF_PYTHON}|fields|extrapolate|report) ([^>]*)$")
# A shortened run may be too noisy for a fit, which must then refuse.
TOO_NOISY = re.compile("do not cross|more than once|for no point|no gap|is negative|is zero within")
SHORTENED = """#!/bin/sh
for word; do shift; [ "$word" = -- ] || set -- "$@" "$word"; done
short='--device cpu --set run.walkers=1 --set run.warmup=20 --set run.sweeps=2'
case "$*" in
run\\ *honeycomb_mott*)
  set -- "$@" --set time.window=1 --set 'lattice.size=[L/3, L/3]' ;;
run\\ *parameters.L=72*) set -- "$@" --set parameters.L=3 ;;
run\\ *u1_crossing*)
  set -- "$@" --set time.beta=4 --set 'scan={{lattice.size: [4, 6], model.J: [2, 3]}}' ;;
esac
case "$*" in
*\\ doped.yaml* | run\\ *stripes*)
  set -- "$@" $short --set run.walkers=16 --set 'lattice.size=[4, 2]' --set model.particles=6 ;;
run\\ ring.yaml*) set -- "$@" --device cpu --set run.sweeps=20 ;;
run\\ *ising.yaml*) set -- "$@" $short --set run.warmup=2 --set run.sweeps=8 ;;
run\\ *holstein_cdw*)
  set -- "$@" $short --set run.warmup=6 --set run.sweeps=8 --set time.dtau=0.25 \\
    --set 'scan={{lattice.size: [8, 12], time.beta: [1, 1.5, 2, 2.5]}}' ;;
run\\ *bad_metal*)
  set -- "$@" $short --set run.walkers=16 --set lattice.size=4 --set time.dtau=0.1 \\
    --set 'scan={{model.density: [1, 0.8], time.beta: [1]}}' ;;
run\\ *cold_atoms*) set -- "$@" $short --set lattice.size=4 --set run.sweeps=8 ;;
run\\ *steps* | run\\ hands_off*) set -- "$@" $short ;;
run\\ * | check\\ * | measure\\ *)
  set -- "$@" $short --set time.dtau=0.5 --set sampler.global_moves=1 ;;
bench\\ *stripes*) set -- "$@" --device cpu --warmup 0 --sweeps 1 --set run.walkers=128 \\
  --set lattice.size=4 --set 'model.particles=[5, 5]' ;;
bench\\ *) set -- "$@" --device cpu --warmup 0 --sweeps 1 --set run.walkers=1 \\
  --set lattice.size=4 --set 'time={{beta: 1, dtau: 0.25}}' ;;
esac
exec '{}' "$@"
"""


def steps_of(page):
    """Its configs, commands and snippets, in order."""
    text = page.read_text().replace("\\\n", "")
    for kind, block in BLOCK.findall(text) if page.suffix == ".md" else [("sh", text)]:
        if kind == "python" or (kind == "yaml" and re.match(r"# \w+\.yaml\n", block)):
            yield kind, block
        elif kind in ("sh", "console"):
            yield from (("sh", re.sub(r" +# .*", "", line)) for line in COMMAND.findall(block))


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "scripts/example"]


def run_command(line, command, has_mpi):
    if match := IN_PYTHON.match(line):
        printed, axes = command(match[1], *shlex.split(match[2]), status=None)
        assert (axes and printed.out) or TOO_NOISY.search(printed.err), (line, printed.err)
        return
    if " bench" in line:
        line = re.sub(r"--(field|warmup|sweeps) \S+", "", line)
    if line.startswith("mpirun") and not has_mpi:
        return
    ended = subprocess.run(line, shell=True, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, (line, ended.stderr)
    if match := re.match(r"dqmc example (\w+)$", line):
        assert os.path.getsize(f"{match[1]}.yaml")
    else:
        assert ended.stdout or os.path.getsize(line.split("> ")[1]), line


@pytest.mark.filterwarnings("ignore::dqmc.Doubt")
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[pytest.mark.long] * (page.stem == "speed"))
        for page in PAGES
        if any(steps_of(page))
    ],
)
def test_the_commands_and_snippets_of_a_page(dqmc, package, command, page, monkeypatch):
    os.mkdir("build")
    os.symlink(ROOT / "configs", "configs")
    pathlib.Path("build/dqmc").write_text(SHORTENED.format(dqmc.path))
    os.chmod("build/dqmc", 0o755)
    monkeypatch.setenv("DQMC", os.path.abspath("build/dqmc"))
    monkeypatch.setenv("PATH", os.path.abspath("build"), prepend=os.pathsep)
    if '"results.h5"' in page.read_text():
        dqmc.run("results.h5", "lattice.size=4")
    has_mpi, names = shutil.which("mpirun") and "mpi: not built" not in dqmc.version(), {}
    for kind, text in steps_of(page):
        if kind == "yaml":
            pathlib.Path(text.split()[1]).write_text(text)
        elif kind == "sh":
            run_command(text, command, has_mpi)
        else:
            try:
                exec(text, names)
            except package.BadInput as error:
                assert TOO_NOISY.search(str(error)), text
    for figure in re.findall(r"# writes (\w+\.png)", page.read_text()):
        assert os.path.getsize(figure) > 1000


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w-]", "", own.replace(" ", "-")) for own in headings]
                assert anchor in anchors, (page, anchor)


def test_an_installed_copy_runs_an_example_and_plots_it(dqmc):
    build = pathlib.Path(dqmc.path).parent
    if not shutil.which("cmake") or not (build / "cmake_install.cmake").exists():
        pytest.skip("the program is not in its build folder")
    subprocess.run(["cmake", "--install", build, "--prefix", "local"], check=True)
    config = "local/share/dqmc/configs/u1_honeycomb_table.yaml"
    short = "--set", "run={walkers: 1, warmup: 0, sweeps: 2}", "--device", "cpu"
    subprocess.run(["local/bin/dqmc", "run", config, "-o", "out.h5", *short], check=True)
    subprocess.run(["local/bin/dqmc-plot", "out.h5", "green_local_tau"], check=True)
    assert os.path.getsize("out_green_local_tau.png") > 1000
    subprocess.run(["local/bin/dqmc", "plot", "out.h5", "sign"], check=True)
    assert os.path.getsize("out_sign.png") > 1000
    assert re.match(r"dqmc [\d.]+, commit \S+\ncpu: .*\ngpu: .*\nmpi: ", dqmc.version())


@pytest.mark.long
def test_the_examples_of_the_readme_end_without_a_warning(dqmc):
    (config,) = re.findall(r"```yaml\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    pathlib.Path("readme.yaml").write_text(config)
    (example,) = re.findall(r"configs/\w+\.yaml", PAGES[-1].read_text())
    for path in ("readme.yaml", ROOT / example):
        assert "warning" not in dqmc("run", path).stderr


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git", "editable"])
def test_pip_installs_all_that_a_notebook_needs(tmp_path, source):
    """The wheel and the git URL are of the last commit."""
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    kept = {name: own for name, own in os.environ.items() if name not in ("DQMC", "PYTHONPATH")}
    environment = kept | {
        "PATH": f"{tmp_path}/venv/bin{os.pathsep}{kept['PATH']}",
        "CMAKE_ARGS": "-DDQMC_CUDA=OFF",
    }

    def call(*words):
        return subprocess.check_output(words, cwd=tmp_path, env=environment, text=True)

    if source == "wheel":
        call("git", "clone", ROOT, "clone")
        call("clone/scripts/wheel", "-DDQMC_CUDA=OFF")
        call("pip", "install", *tmp_path.glob("clone/dist/*manylinux*.whl"))
        (program,) = tmp_path.glob("venv/lib/*/site-packages/dqmc/bin/dqmc-avx2")
        found = re.findall(r"(\S+)\.so\S* => (\S+)", call("ldd", program))
        outside = {name for name, path in found if not path.startswith(str(tmp_path))}
        assert outside == {"libc", "libm", "libstdc++", "libgcc_s"}
    else:
        call("pip", "install", *(["-e", ROOT] if source == "editable" else [f"git+file://{ROOT}"]))
    snippets = [text for kind, text in steps_of(ROOT / "docs/python.md") if kind == "python"]
    assert "spin_q" in call("python", "-c", "\n".join(snippets))
    assert "double_occupancy" in call("dqmc", "analyze", "first.h5")
    assert "highest_peak" in call("dqmc", "spectrum", "first.h5", "green_local_tau")
    assert (tmp_path / call("dqmc-plot", "first.h5", "spin_q").strip()).stat().st_size > 1000
    assert (tmp_path / call("dqmc", "report", "first.h5").strip()).stat().st_size > 1000
    call("dqmc", "example", "trap")
    for config in ("trap.yaml", "venv/share/dqmc/configs/trap.yaml"):
        assert "lattice" in call("dqmc", "check", config, "--no-timing")
    assert subprocess.call(["dqmc", "run", "absent.yaml"], env=environment) == 2
