"""describe.py VERSION DOCS OUT PROGRAM...: writes each program's man page and completions.

They go into the folder OUT as NAME.1, NAME.bash and NAME.zsh. DOCS is where the docs will be.
"""

import sys
from pathlib import Path

from completion import bash_completion, zsh_completion
from helptext import read_tool
from manual import man_page


def main(version: str, docs: str, out: str, *programs: str) -> None:
    tools = [read_tool(Path(program)) for program in programs]
    for tool in tools:
        Path(out, f"{tool.name}.1").write_text(man_page(tool, tools, version, docs))
        Path(out, f"{tool.name}.bash").write_text(bash_completion(tool))
        Path(out, f"{tool.name}.zsh").write_text(zsh_completion(tool))


if __name__ == "__main__":
    main(*sys.argv[1:])
