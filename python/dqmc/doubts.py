"""Which of a run's warnings bear on one observable."""

import re
from collections.abc import Iterable, Iterator

# Only these are about the observables that they list. One that drifts or is slow, by contrast,
# stands for the whole chain.
LISTS = re.compile(r"(heavy tails in |run\.target_error is not met for )([^:;]+)")


def bearing_on(name: str, warnings: Iterable[str]) -> Iterator[str]:
    for text in warnings:
        listed = LISTS.search(text)
        if not listed:
            yield text
        elif name in (item.split()[0] for item in listed[2].split(", ")):
            yield text[: listed.start(2)] + name + text[listed.end(2) :]
