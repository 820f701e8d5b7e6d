"""What a warning advises can be done on the same output, and nothing is lost by it."""

import os
import pathlib

import h5py
import numpy as np
import pytest
from stored import assert_same_bits, datasets, sweeps_done

pytestmark = [pytest.mark.cpu_only, pytest.mark.filterwarnings("ignore::dqmc.Doubt")]
SCAN = "scan={model.U: [2, 4, 6]}"
ASIDE = "out.h5.dqmc-superseded"


def contents(pattern):
    return {path.name: path.read_bytes() for path in pathlib.Path().glob(pattern)}


def run(dqmc, output, *words, settings=(), **options):
    return dqmc("run", "hubbard.yaml", "-o", output, *words, settings=settings, **options)


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ("hubbard.yaml", "run.warmup=9"),
        ("hubbard.yaml", "run.walkers=5"),
        ("hubbard.yaml", "run.bins=300"),
        ("hubbard.yaml", "sampler.global_moves=7"),
        ("hubbard.yaml", "stabilization.interval=1"),
        ("small.yaml", "sampler.steps=9"),
        ("small.yaml", "solver.tolerance=1e-5"),
    ],
)
def test_advice_begins_again_from_the_stored_fields(dqmc, config, advice):
    dqmc.run("out.h5", config=config)
    before = pathlib.Path("out.h5").read_bytes()
    assert dqmc("progress", config, "-o", "out.h5", settings=[advice]).stdout.startswith("0 of")
    said = dqmc.run("out.h5", advice, "run.walltime=0s", config=config, status=75).stderr
    assert advice.split("=")[0] in said
    assert ASIDE in said
    dqmc.run("out.h5", advice, config=config)
    assert contents("*superseded") == {ASIDE: before}
    assert "is whole" in dqmc("repair", ASIDE).stdout
    with h5py.File("out.h5") as file:
        pathlib.Path("stored.yaml").write_bytes(file["config"][()])
    dqmc.run("repeated.h5", config="stored.yaml")
    dqmc.run("started.h5", advice, f"run.start_from={ASIDE}", config=config)
    for other in ("repeated.h5", "started.h5"):
        assert_same_bits("out.h5", other)
    assert "--overwrite" in dqmc.run("out.h5", config=config, status=2).stderr


def test_leaving_out_a_short_warmup_cures_its_warning(dqmc):
    compact = "lattice.size=4", "model.J=5", "model.K=0"
    advice = "leave out run.warmup"
    assert advice in dqmc.run("out.h5", *compact, "run.warmup=1").stderr
    for _ in range(2):
        assert advice not in dqmc.run("out.h5", *compact, "run.warmup=auto").stderr
    assert list(contents("*superseded")) == [ASIDE]
    assert not os.path.exists(f"{ASIDE}-2")


def test_more_iterations_cure_a_finished_run_of_its_failed_solves(dqmc):
    dqmc.run("out.h5", "sampler.type=hmc")
    assert "is finished" in dqmc.run("out.h5", "solver.max_iterations=20000").stderr
    with h5py.File("out.h5", "r+") as file:
        del file["diagnostics/abandoned_trajectories"]
        file["diagnostics/abandoned_trajectories"] = 3
    advice = "raise solver.max_iterations"
    assert advice in dqmc.warnings("out.h5")
    dqmc.run("out.h5", "sampler.type=hmc", "solver.max_iterations=20000")
    assert advice not in dqmc.warnings("out.h5")


def test_the_saved_fields_go_with_their_run(dqmc):
    in_tau = ["measure.time_displaced=true"]
    for warmup in (4, 5, 6):
        dqmc.hubbard("run.save_fields=1", f"run.warmup={warmup}", *in_tau)
    for name in (ASIDE, f"{ASIDE}-2", "out.h5"):
        words = "measure", "hubbard.yaml", "--from", name, "-o", "again.h5", "--overwrite"
        dqmc(*words, settings=in_tau)
        assert dqmc.means("again.h5")["energy"] == pytest.approx(dqmc.means(name)["energy"], 1e-7)
        assert sweeps_done("again.h5") == sweeps_done(name)
    words = "measure", "hubbard.yaml", "--from", "out.h5", "-o", "out.h5", "--overwrite"
    assert "cannot replace it" in dqmc(*words, status=2).stderr


def test_overwrite_starts_anew_once_and_keeps_the_old_file(dqmc):
    dqmc.hubbard()
    before = pathlib.Path("out.h5").read_bytes()
    other = ["time.beta=1"]
    assert "--overwrite" in run(dqmc, "out.h5", settings=other, status=2).stderr
    run(dqmc, "out.h5", "--overwrite", settings=[*other, "run.start_from=absent.h5"], status=2)
    assert contents("*.h5") == {"out.h5": before}
    for done in (1, 2):
        run(dqmc, "out.h5", "--overwrite", settings=[*other, "run.walltime=0s"], status=75)
        assert sweeps_done("out.h5") == done
    run(dqmc, "out.h5", "--overwrite", settings=other)
    run(dqmc, "straight.h5", settings=other)
    assert_same_bits("straight.h5", "out.h5")
    assert contents("*superseded") == {ASIDE: before}
    pathlib.Path("text.h5").write_text("no results")
    assert "--overwrite" in run(dqmc, "text.h5", status=2).stderr
    run(dqmc, "text.h5", "--overwrite")
    assert pathlib.Path("text.h5.dqmc-superseded").read_text() == "no results"


@pytest.mark.parametrize(
    ("words", "said", "sweeps"),
    [
        (["--set", "run.warmup=9"], "keeps the settings", 17),
        (["--set", "sampler.decouple_U=density", "--overwrite"], "passes by point 1", 11),
    ],
)
def test_one_point_is_redone_and_blocks_no_other(dqmc, words, said, sweeps):
    run(dqmc, "out", settings=[SCAN])
    before = contents("out/*.h5")
    run(dqmc, "out", "--point", 1, *words, settings=[SCAN])
    assert [name for name, data in contents("out/*.h5").items() if data != before[name]] == [
        "U=4.h5"
    ]
    result = run(dqmc, "out", settings=["scan={model.U: [2, 4, 6, 8]}", "run.sweeps=8"])
    assert said in result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()[1:5]] == list("2468")
    assert [sweeps_done(f"out/U={u}.h5") for u in (2, 4, 6, 8)] == [12, sweeps, 12, 12]


def test_a_longer_projection_takes_the_whole_scan(dqmc):
    ground = ["model={type: hubbard}", "lattice={type: chain, size: 6}", SCAN]
    run(dqmc, "out", settings=[*ground, "time={theta: 1, dtau: 0.25}"])
    longer = [*ground, "time={theta: 2, dtau: 0.25}", "scan={model.U: [2, 4]}"]
    for words in ([], ["--point", 0], ["--point", 0, "--overwrite"]):
        message = run(dqmc, "out", *words, settings=longer, status=2).stderr
        assert "time.theta" in message
        assert "run all points at once, with --overwrite" in message
    run(dqmc, "out", "--overwrite", settings=longer)
    assert len(contents("out/*superseded")) == 3
    assert len(dqmc.analyze("out")["points"]) == 2
    assert datasets("out/U=4.h5")["state/field"].shape[1] == 20


def test_replicas_begin_again_together(dqmc):
    """At U = 12, `auto` had two global moves already."""
    ladder = "lattice={type: chain, size: 4}", "tempering={model.U: [1, 12]}"
    run(dqmc, "out", settings=ladder)
    run(dqmc, "out", settings=[*ladder, "sampler.global_moves=2"], ranks=2)
    assert len(contents("out/*superseded")) == 2
    finer = [*ladder, "tempering={model.U: [1, 6, 12]}"]
    assert "--overwrite" in run(dqmc, "out", settings=finer, status=2).stderr
    run(dqmc, "out", "--overwrite", settings=finer)
    run(dqmc, "straight", settings=finer)
    for name in contents("straight/*.h5"):
        assert_same_bits(f"straight/{name}", f"out/{name}")


def test_python_redoes_a_point(dqmc, package):
    def scan(settings, **options):
        settings = {"scan": {"model.U": [2, 4]}, **settings}
        return package.run("hubbard.yaml", "out", settings=settings, progress=False, **options)

    first = scan({}).mean["energy"]
    with pytest.raises(package.BadInput, match="overwrite=True"):
        scan({"run.seed": 5}, point=1)
    second = scan({"run.seed": 5}, point=1, overwrite=True).mean["energy"]
    np.testing.assert_array_equal(first == second, [True, False])
