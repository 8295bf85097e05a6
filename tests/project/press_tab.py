"""press_tab.py COMMAND...: starts an interactive shell on a terminal, and types stdin into it.

It waits for the prompt before each line. A tab in a line asks the shell to complete.
"""

import os
import pty
import signal
import sys

PROMPT = "ready>"
GIVE_UP_SECONDS = 120


def wait_for_prompt(terminal: int) -> None:
    # Completion can draw the prompt again, so only a terminal title, set once a line, counts.
    seen = b""
    while f"\033]2;{PROMPT}".encode() not in seen:
        seen += os.read(terminal, 4096)


def main() -> None:
    signal.alarm(GIVE_UP_SECONDS)
    child, terminal = pty.fork()
    if child == 0:
        os.execvpe(sys.argv[1], sys.argv[1:], os.environ | {"TERM": "xterm"})
    announce = f"printf '\\033]2;{PROMPT}\\007'"
    os.write(terminal, f"precmd() {{ {announce}; }}; PROMPT_COMMAND=precmd\n".encode())
    for line in sys.stdin.buffer:
        wait_for_prompt(terminal)
        os.write(terminal, line)
    wait_for_prompt(terminal)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)


if __name__ == "__main__":
    main()
