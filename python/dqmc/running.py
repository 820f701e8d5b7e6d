"""Runs the program on a config, and waits for it."""

import contextlib
import json
import os
import pathlib
import pty
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any, TextIO

import numpy as np

from . import program
from .errors import BadInput, warn
from .progress import NotebookProgress, TextProgress, is_in_notebook
from .results import Path, Run, read

WARNING = "warning: "
ERASE_LINE = "\x1b[K"
# A dict is written to a file, whose name and lines mean nothing to the user.
SCRATCH = os.path.join(tempfile.gettempdir(), "dqmc-config-")
PLACE_IN_DICT = re.compile(re.escape(SCRATCH) + r"\w+/results\.yaml(:\d+)*")


def _plain(value: Any, key: str) -> Any:
    """As JSON can hold it. A dict has no folder, so its tables are found from the working one."""
    if isinstance(value, np.floating):
        return float(str(value))  # a float32's 0.1 stays 0.1
    if isinstance(value, np.generic):
        return _plain(value.item(), key)
    if isinstance(value, str | os.PathLike):
        is_table = key.endswith(".file") and not key.startswith("parameters.")
        return os.path.abspath(os.path.expanduser(value)) if is_table else os.fspath(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, Mapping):
        return {str(k): _plain(own, f"{key}.{k}".lstrip(".")) for k, own in value.items()}
    if hasattr(value, "__array__"):
        value = np.asarray(value)
        if value.ndim == 0:
            return _plain(value[()], key)
    if isinstance(value, Iterable):
        return [_plain(item, key) for item in value]
    raise BadInput(f"config: {key}: a {type(value).__name__} is no number, text, list or dict")


def _as_yaml(value: Any, key: str = "") -> str:
    return json.dumps(_plain(value, key), ensure_ascii=False)


def _lines(stream: TextIO) -> Iterator[str]:
    with contextlib.suppress(OSError):  # how a terminal ends
        for line in iter(stream.readline, ""):
            yield PLACE_IN_DICT.sub("config", line).replace(" --overwrite", " overwrite=True")


def _follow(words: list[str], progress: bool, messages: list[str], printed: IO[bytes]) -> int:
    """Shows what the program says, and gives its status. Whatever goes wrong here, it can save."""
    # Only to a terminal does the program draw its bar.
    is_watched = progress and (sys.stderr.isatty() or is_in_notebook())
    # A script that srun has started is a task of its own, and so is its run.
    environment = {"DQMC_MPI": "off", **os.environ}
    ours, theirs = pty.openpty() if is_watched else os.pipe()
    with os.fdopen(ours, errors="replace") as stream:
        try:
            process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=printed, stderr=theirs, env=environment
            )
        finally:
            os.close(theirs)
        try:
            _show(_lines(stream), progress, messages)
        except BaseException:
            process.terminate()
            try:
                for _ in _lines(stream):
                    pass
            except KeyboardInterrupt:  # a second one does not wait for the checkpoint
                process.kill()
            raise
        finally:
            process.wait()
    return process.returncode


def _show(lines: Iterator[str], progress: bool, messages: list[str]) -> None:
    shown = NotebookProgress() if progress and is_in_notebook() else TextProgress()
    has_failed = False
    for line in filter(None, map(str.strip, lines)):
        if line.endswith(ERASE_LINE):
            shown.bar(line.removesuffix(ERASE_LINE))
            continue
        shown.end_line()
        messages.append(line)
        has_failed = has_failed or line.startswith(program.ERROR)
        if line.startswith(WARNING):
            warn(line.removeprefix(WARNING))
        elif progress and not has_failed:
            shown.say(line)
    shown.end_line()


def run(
    config: Mapping[str, Any] | Path,
    output: Path | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    point: int | None = None,
    overwrite: bool = False,
    device: str | None = None,
    progress: bool = True,
) -> Run:
    """Runs, resumes or extends a simulation or a scan, and opens its results.

    `config` is a dict or a YAML file. `settings` overrides keys, as in {"run.sweeps": 2000}.
    `point` runs that point of a scan alone. With `overwrite`, an output that holds another run is
    set aside. An interrupt leaves a checkpoint, from which the same call goes on.
    """
    settings = dict(settings or {})
    options = [f"--device={device}"] if device else []
    options += [f"--set={key}={_as_yaml(value, key)}" for key, value in settings.items()]
    if point is not None:
        options.append(f"--point={point}")
    if overwrite:
        options.append("--overwrite")
    if output is not None:
        options.append(f"--output={os.fspath(output)}")
    with (
        tempfile.TemporaryDirectory(prefix=SCRATCH) as scratch,
        tempfile.TemporaryFile() as printed,
    ):
        if isinstance(config, Mapping):
            file = pathlib.Path(scratch, "results.yaml")
            file.write_text(_as_yaml(config), "utf-8")
        else:
            file = pathlib.Path(config)
        messages: list[str] = []
        words = [program.executable(), "run", "--print-path", *options, "--", str(file)]
        status = _follow(words, progress, messages, printed)
        if status not in (0, program.STOPPED_EARLY):
            raise program.failure(status, "\n".join(messages))
        printed.seek(0)
        path = os.fsdecode(printed.readline().removesuffix(b"\n"))
    results = read([path])
    if status == program.STOPPED_EARLY:
        for text in (f"the run {messages[-1]}", *results.warnings):
            warn(text)
    return results
