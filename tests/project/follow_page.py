"""follow_page.py PAGE: makes, in the current folder, the changes that a page describes.

A block fenced as "LANGUAGE FILE" is saved as FILE. In one fenced as "diff", each part is "--- FILE"
and the lines to change, which must stand in that file exactly once.
"""

import re
import sys
from pathlib import Path


def side(lines: list[str], mark: str) -> str:
    return "\n" + "".join(line[1:] + "\n" for line in lines if line[0] in (" ", mark))


def change(part: str) -> None:
    name, *lines = part.splitlines()
    text = Path(name).read_text()
    assert text.count(side(lines, "-")) == 1, f"this no longer fits:\n{part}"
    Path(name).write_text(text.replace(side(lines, "-"), side(lines, "+")))


page = Path(sys.argv[1]).read_text()
for language, name, body in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", page, re.M | re.S):
    if name:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(body)
    elif language == "diff":
        for part in re.split(r"^--- ", body, flags=re.M)[1:]:
            change(part)
