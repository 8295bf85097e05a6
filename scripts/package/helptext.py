"""Reads a tool's --help, the one text that its man page and its completions come from."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

LAYOUT = re.compile(
    r"(?P<name>\S+) - (?P<summary>.+?)\n\n"
    r"Usage: (?P=name) (?P<usage>.+?)\n\n"
    r"(?P<description>.*?)"
    r"^Options:\n(?P<options>.+?)\n"
    r"^Example:\n(?P<example>.+)",
    re.DOTALL | re.MULTILINE,
)
OPTION_START = re.compile(r"^  (?=-)", re.MULTILINE)
WRAPPED_CHOICES = re.compile(r"\|\n +")

# One space leads to an argument. Two, or a new line, lead to the help.
OPTION = re.compile(
    r"(?:(?P<short>-\w), )?(?P<long>--[\w-]+)(?: (?P<argument>\S+))?\s{2,}(?P<help>.+)", re.DOTALL
)


@dataclass
class Option:
    spellings: list[str]
    argument: str | None
    help: str

    @property
    def choices(self) -> list[str]:
        return self.argument.split("|") if self.argument and "|" in self.argument else []

    @property
    def takes_file(self) -> bool:
        return "FILE" in (self.argument or "")

    @property
    def takes_folder(self) -> bool:
        return self.argument == "DIR"


@dataclass
class Tool:
    name: str
    summary: str
    usage: str
    description: str
    options: list[Option]
    example: str


def parse_option(text: str) -> Option:
    match = OPTION.fullmatch(WRAPPED_CHOICES.sub("|", text))
    if match is None:
        raise ValueError(f"cannot read this option in --help: {text}")
    spellings = [spelling for spelling in match.group("short", "long") if spelling]
    return Option(spellings, match["argument"], " ".join(match["help"].split()))


def read_tool(program: Path) -> Tool:
    match = LAYOUT.fullmatch(subprocess.check_output([program, "--help"], text=True))
    if match is None:
        raise ValueError(f"{program} --help does not have the usual sections")
    return Tool(
        name=match["name"],
        summary=match["summary"],
        usage=match["usage"],
        description=match["description"],
        options=[parse_option(text) for text in OPTION_START.split(match["options"])[1:]],
        example=match["example"],
    )
