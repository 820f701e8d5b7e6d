"""Rewrites the tables of keys in config.md from the program's own table.

python3 docs/write_key_tables.py build/dqmc
"""

import json
import pathlib
import re
import subprocess
import sys
from typing import Any

PAGE = pathlib.Path(__file__).with_name("config.md")
TABLE = re.compile(r"(<!-- the keys of (\w+), by write_key_tables.py -->\n\n)(?:\|.*\n)*")


def table(keys: dict[str, Any]) -> str:
    lines = ["| key | default | meaning |", "|---|---|---|"]
    for name, schema in keys.items():
        entry = schema["x-manual"]
        types = entry.get("types", [])
        # The types that take every key of hubbard go without saying.
        only = ", ".join(f"`{type_}`" for type_ in (["hubbard"] if "hubbard" in types else types))
        meaning = f"{only}: {entry['meaning']}" if only else entry["meaning"]
        lines.append(f"| `{name}` | {entry['default']} | {meaning} |".replace("|  |", "| |"))
    return "\n".join(lines) + "\n"


def page_for(program: str) -> str:
    sections = json.loads(subprocess.check_output([program, "schema"]))["properties"]
    return TABLE.sub(lambda old: old[1] + table(sections[old[2]]["properties"]), PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(page_for(sys.argv[1]))
