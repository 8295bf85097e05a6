"""Writes a tool's man page."""

import re
import textwrap
from collections.abc import Iterator

from helptext import Tool

DRIVER = "tracepipe"

# Unescaped, roff may typeset these as other characters, which do not paste into a shell.
ESCAPES = str.maketrans(
    {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti", '"': r"\(dq"}
)
LONG_OPTION = re.compile(r"(?<![\w-])\\-\\-\w(?:\w|\\-)*")

STANDARD_INPUT = "With no FILE, or when FILE is -, it reads standard input."
EXIT_STATUSES = {
    0: "Success. Damage that left usable data was reported in a warning.",
    1: "Bad input, a failure to read or write, or with --strict any loss.",
    2: "Wrong usage.",
}


def literal(text: str) -> str:
    return re.sub(r"^\.", r"\\&.", text.translate(ESCAPES), flags=re.MULTILINE)


def prose(text: str) -> str:
    return LONG_OPTION.sub(lambda option: rf"\fB{option[0]}\fR", literal(text))


def display(text: str) -> Iterator[str]:
    yield from (".EX", literal(textwrap.dedent(text).rstrip()), ".EE")


def item(term: str, text: str) -> Iterator[str]:
    yield from (".TP", term, prose(text))


def description(tool: Tool) -> Iterator[str]:
    paragraphs = [paragraph for paragraph in tool.description.split("\n\n") if paragraph.strip()]
    if tool.usage.startswith("[OPTIONS] [FILE"):
        paragraphs.append(STANDARD_INPUT)
    for number, paragraph in enumerate(paragraphs):
        if number > 0:
            yield ".PP"
        if "\n " in "\n" + paragraph:  # indented lines are laid out by their author
            yield from display(paragraph)
        else:
            yield prose(paragraph.strip())


def options(tool: Tool) -> Iterator[str]:
    for option in tool.options:
        term = ", ".join(rf"\fB{literal(spelling)}\fR" for spelling in option.spellings)
        if option.argument:
            argument = literal(option.argument).replace("|", r"|\:")  # a long list may wrap
            term += rf" \fI{argument}\fR"
        yield from item(term, option.help)


def related(tool: Tool, others: list[Tool]) -> list[str]:
    """The driver, and the tools that this one's help speaks of."""
    words = re.findall(r"[\w-]+", f"{tool.description} {tool.example} {DRIVER}")
    return [other.name for other in others if other.name in words or tool.name == DRIVER]


def lines(tool: Tool, tools: list[Tool], version: str, docs: str) -> Iterator[str]:
    others = [other for other in tools if other is not tool]

    yield f'.TH {literal(tool.name.upper())} 1 "" "tracepipe {version}" "tracepipe manual"'
    yield from (".nr HY 0", ".nh", ".ad l")  # a hyphenated name can be neither found nor pasted
    yield from (".SH NAME", literal(f"{tool.name} - {tool.summary}"))
    yield from (".SH SYNOPSIS", f".B {literal(tool.name)}", prose(tool.usage))
    yield from (".SH DESCRIPTION", *description(tool))
    yield from (".SH OPTIONS", *options(tool))
    if tool.name == DRIVER:
        yield ".SH TOOLS"
        for other in others:
            yield from item(f".BR {literal(other.name)} (1)", other.summary)
    yield ".SH EXIT STATUS"
    for status, meaning in EXIT_STATUSES.items():
        yield from item(f".B {status}", meaning)
    yield from (".SH EXAMPLES", *display(tool.example))
    yield ".SH SEE ALSO"
    yield ",\n".join(f".BR {literal(name)} (1)" for name in related(tool, others))
    yield from (".PP", literal(f"The manual, with a cookbook, is in {docs}."))


def man_page(tool: Tool, tools: list[Tool], version: str, docs: str) -> str:
    return "\n".join(lines(tool, tools, version, docs)) + "\n"
