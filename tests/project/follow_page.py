"""follow_page.py PAGE: saves each block of the page that is fenced as "LANGUAGE FILE"."""

import re
import sys
from pathlib import Path

page = Path(sys.argv[1]).read_text()
for name, body in re.findall(r"^```\w+ (\S+)\n(.*?)^```$", page, re.M | re.S):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with open(name, "x") as file:  # the page promises that no existing file changes
        file.write(body)
