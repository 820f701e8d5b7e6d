"""`dqmc example`, which gives the configs without a checkout."""

import pathlib
import subprocess

import pytest
from conftest import ROOT

pytestmark = pytest.mark.cpu_only


def example(dqmc, *words, status=0):
    ended = subprocess.run(
        [dqmc.path, "example", *words], capture_output=True, text=True, check=False
    )
    assert ended.returncode == status, ended.stderr
    return ended


def test_every_config_is_listed_and_written(dqmc):
    configs = sorted(ROOT.glob("configs/*.yaml"), key=lambda path: path.name)
    listed = [line.split(maxsplit=1) for line in example(dqmc).stdout.splitlines()]
    assert [name for name, _description in listed] == [path.stem for path in configs]
    for path in configs:
        example(dqmc, path.stem)
        expected = path.read_text().replace("../data/tables/", "")
        assert pathlib.Path(path.name).read_text() == expected


def test_an_example_brings_its_tables(dqmc):
    pathlib.Path("study").mkdir()
    example(dqmc, "u1_honeycomb_table", "-o", "study/mine.yaml")
    assert "lattice" in dqmc("check", "study/mine.yaml", "--no-timing").stdout


def test_an_unknown_example_lists_the_known_ones(dqmc):
    message = example(dqmc, "stripe", status=2).stderr
    assert "no example 'stripe'" in message
    assert all(path.stem in message for path in ROOT.glob("configs/*.yaml"))


def test_an_edited_example_is_not_replaced(dqmc):
    example(dqmc, "stripes")
    example(dqmc, "Stripes.yaml")
    edited = pathlib.Path("stripes.yaml").read_text().replace("8", "6")
    pathlib.Path("stripes.yaml").write_text(edited)
    assert "stripes.yaml: exists" in example(dqmc, "stripes", status=2).stderr
    assert pathlib.Path("stripes.yaml").read_text() == edited
