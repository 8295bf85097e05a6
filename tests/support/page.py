"""page.py FILE about|names|source|total: prints a part of the profile that a page holds."""

import base64
import json
import re
import struct
import sys
import zlib
from pathlib import Path

TEXTS = {"names": "frameNames", "source": "lineTexts"}


def script(page, name):
    return re.search(f'<script id="{name}"[^>]*>(.*?)</script>', page)[1]


def column(page, name):
    return zlib.decompress(base64.b64decode(script(page, f"column-{name}")))


def main():
    path, part = sys.argv[1:]
    page = Path(path).read_text(encoding="utf-8")
    if part == "about":
        print(script(page, "about"))
    elif part in TEXTS:
        sys.stdout.buffer.write(column(page, TEXTS[part]))
    else:
        shown = json.loads(script(page, "about"))["firstMeasure"]
        weights = struct.iter_unpack("<d", column(page, f"cellWeights{shown}"))
        print(sum(round(weight) for weight, in weights))


if __name__ == "__main__":
    main()
