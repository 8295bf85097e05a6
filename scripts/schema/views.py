"""Writes the views that kinds declare, which lib/stream/view.h describes, as C."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from model import Column, Kind

Lines = Iterator[str]

PLACEHOLDER = re.compile(r"\{([\w.]+)\}")
IMPLIED = re.compile(r"(?P<key>\w+)(?: (?P<addend>[-+] \d+))?")


@dataclass
class Key:
    """`path` is a column of the view's kind, and then columns of the definitions it leads to."""

    name: str
    path: str
    is_hidden: bool = False
    is_required: bool = False
    addend: str = "0"


@dataclass
class View:
    name: str
    keys: list[Key]
    carried: list[str] = field(default_factory=list)  # two paths, or none


def json_view(name: str, table: dict[str, Any]) -> View:
    required = table.get("required", [])
    keys = [Key(key, path, is_required=key in required) for key, path in table["keys"].items()]
    for path, source in table.get("implied", {}).items():
        match = IMPLIED.fullmatch(source)
        if match is None:
            raise SystemExit(f"schemas: {path} of {name} must be KEY, KEY + N or KEY - N")
        keys.append(Key(match["key"], path, is_hidden=True, addend=match["addend"] or "0"))

    # record-load needs a key for each reference on the way to a value.
    paths = [key.path for key in keys]
    references = {path.rpartition(".")[0] for path in paths} - {"", *paths}
    keys += [Key(path.rpartition(".")[2], path, is_hidden=True) for path in sorted(references)]
    return View(name, keys)


def sql_view(kind: Kind, table: dict[str, Any]) -> View:
    """The statement's first parameter is the input's id, and the keys give the others."""
    names, values = (", ".join(part) for part in zip(*table["columns"].items()))
    statement = (
        f"INSERT OR {'REPLACE' if kind.revisable else 'FAIL'} INTO {table['table']}"
        f" (input_id, {names}) VALUES (?, {PLACEHOLDER.sub('?', values)})"
    )
    keys = [Key(path, path) for path in PLACEHOLDER.findall(values)]
    return View(statement, keys, table.get("carried", []))


def view_of(kind: Kind, purpose: str) -> View:
    if purpose == "sql":
        return sql_view(kind, kind.views[purpose])
    return json_view(kind.alias, kind.views[purpose])


def steps_of(path: str, kind: Kind, kinds: dict[str, Kind]) -> list[tuple[Kind, Column]]:
    steps: list[tuple[Kind, Column]] = []
    owner: Kind | None = kind
    for name in path.split("."):
        column = next((c for c in owner.columns if c.name == name), None) if owner else None
        if owner is None or column is None:
            raise SystemExit(f"schemas: {kind.name} has no column {path}")
        if column.base == "bytes" or (column.is_list and (steps or not column.target)):
            raise SystemExit(f"schemas: a view of {kind.name} cannot hold {path}")
        steps.append((owner, column))
        owner = kinds.get(column.target or "")
    return steps


def value_of(steps: list[tuple[Kind, Column]]) -> str:
    (_, first), *rest = steps
    value = "item" if first.is_list else f"own.{first.name}"
    for kind, column in rest:
        value = f"tp_{kind.name}_of(batch->stream, {value})->{column.name}"
    return f"text = {value}" if steps[-1][1].base == "string" else f"number = (uint64_t){value}"


def view_source(symbol: str, view: View, kind: Kind, kinds: dict[str, Kind]) -> Lines:
    paths = [steps_of(key.path, kind, kinds) for key in view.keys]
    yield f'_Static_assert({len(paths)} <= TP_MAX_COLUMNS, "a view has too many keys");\n'
    yield f"static void read_{symbol}(const struct tp_batch *batch, size_t row,"
    yield "        uint32_t item TP_UNUSED, union tp_value *values)\n{"
    yield f"    const struct tp_{kind.name} own TP_UNUSED = tp_{kind.name}_at(batch, row);\n"
    yield from (f"    values[{index}].{value_of(steps)};" for index, steps in enumerate(paths))
    yield f"}}\n\nstatic const struct tp_view_key {symbol}_keys[] = {{"
    for key, (*_, (owner, column)) in zip(view.keys, paths):
        yield (
            f'    {{"{key.name}", TP_KIND_{owner.name.upper()}, {owner.columns.index(column)}, '
            f"{int(key.is_hidden)}, {int(key.is_required)}, {key.addend}}},"
        )
    keeps = sorted({f"TP_KINDS({owner.name.upper()})" for s in paths for owner, _ in s[1:]})
    lists = [kind.columns.index(steps[0][1]) for steps in paths if steps[0][1].is_list]
    carried, within = [[key.path for key in view.keys].index(p) for p in view.carried] or [-1, -1]
    yield f"}};\n\nstatic const struct tp_view {symbol} = {{"
    yield f"    .name = {json.dumps(view.name)},"
    yield f"    .keys = {symbol}_keys, .key_count = {len(view.keys)}, .read = read_{symbol},"
    yield f"    .keeps = {' | '.join(keeps) or 0}, .list = {lists[0] if lists else -1},"
    yield f"    .carried = {carried}, .carried_within = {within},\n}};\n"


def views_source(kinds: list[Kind]) -> Lines:
    by_name = {kind.name: kind for kind in kinds}
    declared = [(kind, purpose) for kind in kinds for purpose in kind.views]
    for kind, purpose in declared:
        yield from view_source(f"{kind.name}_{purpose}", view_of(kind, purpose), kind, by_name)
    yield "const struct tp_views tp_views[TP_KIND_COUNT + 1] = {"
    for kind, purpose in declared:
        yield f"    [TP_KIND_{kind.name.upper()}].{purpose} = &{kind.name}_{purpose},"
    yield "};"
