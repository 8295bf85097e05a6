"""Writes a tool's completion for bash and for zsh."""

import re
import shlex
from string import Template

from helptext import Option, Tool

# Bash splits --option=value into three words. The function needs no other package.
BASH = Template(
    """\
$function() {
    local word=$$2 option=$$3
    [[ $$option == = ]] && option=$${COMP_WORDS[COMP_CWORD - 2]}
    COMPREPLY=()
    case $$option in
$cases
    *)
        if [[ $$word == -* ]]; then
            mapfile -t COMPREPLY < <(compgen -W '$options' -- "$$word")
        else
            compopt -o default
        fi
        ;;
    esac
}
complete -F $function $name
"""
)


def bash_action(option: Option) -> str:
    if option.choices:
        return f"""mapfile -t COMPREPLY < <(compgen -W '{" ".join(option.choices)}' -- "$word")"""
    if option.takes_folder:
        return "compopt -o dirnames"
    return "compopt -o default" if option.takes_file else ":"


def bash_completion(tool: Tool) -> str:
    return BASH.substitute(
        name=tool.name,
        function="_tracepipe_" + tool.name.replace("-", "_"),
        options=" ".join(option.spellings[-1] for option in tool.options),
        cases="\n".join(
            f"    {' | '.join(option.spellings)}) {bash_action(option)} ;;"
            for option in tool.options
            if option.argument
        ),
    )


def zsh_escape(text: str) -> str:
    return re.sub(r"[][:\\]", r"\\\g<0>", text)


def zsh_action(option: Option) -> str:
    if option.choices:
        return f"({' '.join(option.choices)})"
    if option.takes_folder:
        return "_files -/"
    return "_files" if option.takes_file else " "


def zsh_spec(option: Option, spelling: str) -> str:
    repeats = "*" if "repeatable" in option.help else ""
    explanation = f"[{zsh_escape(option.help)}]"
    if not option.argument:
        return repeats + spelling + explanation
    joined_by = "=" if spelling.startswith("--") else "+"
    argument = f":{zsh_escape(option.argument)}:{zsh_action(option)}"
    return repeats + spelling + joined_by + explanation + argument


def zsh_completion(tool: Tool) -> str:
    specs = [zsh_spec(option, spelling) for option in tool.options for spelling in option.spellings]
    words = ["_arguments -s -S", *map(shlex.quote, specs), "'*:file:_files'"]
    return f"#compdef {tool.name}\n\n" + " \\\n    ".join(words) + "\n"
