"""The program's progress bar, drawn again for a terminal or for a notebook."""

import html
import importlib
import re
import sys
from typing import Any

BAR = re.compile(r"\[(#*)(\.*)\] (.*)")


class TextProgress:
    def __init__(self) -> None:
        self._width = 0  # of the line that the next bar replaces

    def bar(self, line: str) -> None:
        print(f"\r{line:<{self._width}}", end="", file=sys.stderr, flush=True)
        self._width = len(line)

    def end_line(self) -> None:
        if self._width:
            print(file=sys.stderr)
        self._width = 0

    def say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)


class NotebookProgress(TextProgress):
    """One output that is updated in place. Standard error would be red there, and ever longer."""

    def __init__(self) -> None:
        super().__init__()
        self._display = importlib.import_module("IPython.display").display
        self._handle: Any = None
        self._bar = ""
        self._said: list[str] = []

    def _update(self) -> None:
        found = BAR.fullmatch(self._bar)
        done, left, status = found.groups() if found else ("", ".", self._bar)
        page = f'<progress value="{len(done)}" max="{len(done + left)}"></progress> '
        page += html.escape(status)
        if self._said:
            *before, last = map(html.escape, self._said)
            earlier = "<br>".join(before)
            page += f"<details><summary>{last}</summary><small>{earlier}</small></details>"
        shown = {"text/html": page, "text/plain": "\n".join([*self._said[-1:], self._bar])}
        if self._handle is None:
            self._handle = self._display(shown, raw=True, display_id=True)
        else:
            self._handle.update(shown, raw=True)

    def bar(self, line: str) -> None:
        self._bar = line
        self._update()

    def say(self, line: str) -> None:
        self._said.append(line)
        self._update()


def is_in_notebook() -> bool:
    """A script may import ipykernel without running in one."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")
