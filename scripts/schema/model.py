"""The record kinds in schemas/*.toml, checked and put in the order in which they are written."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROLES = ["definition", "note", "state", "event"]
TYPE = re.compile(
    r"(?P<base>u32|i32|u64|i64|time|address|bool|string|bytes|enum|ref)"
    r"(?:\((?P<argument>[\w,]+)\))?(?P<list>\[\])?"
)
RESERVED_KINDS = {"tracepipe", "header", "schema", "strings", "end"}
RESERVED_COLUMNS = {"kind", "stream"}

# See struct tp_traits in lib/stream/schema.h for these three.
PENDING = ["nothing", "counting", "stacks", "resolving", "decoding"]
COLUMN_TRAITS = ["marker", "set_id"]
COMMON_COLUMNS = {
    "ts": "time",
    "dur": "i64",
    "continued": "bool",
    "thread_id": "ref(thread)",
    "tid": "i32",
    "cpu": "i32",
    "event_id": "ref(event)",
    "method_id": "ref(method)",
    "callsite": "ref(callsite)",
    "weight": "i64",
}
VIEWS = ["added", "items", "sql"]  # see views.py
OTHER_KEYS = [
    "role",
    "doc",
    "columns",
    "shown",
    "revisable",
    "interned",
    "pending",
    "alias",
    "late",
]


@dataclass
class Column:
    name: str
    type: str
    doc: str
    base: str
    argument: str
    is_list: bool

    @property
    def values(self) -> list[str]:
        return self.argument.split(",") if self.base == "enum" else []

    @property
    def target(self) -> str | None:
        return self.argument if self.base == "ref" else None


@dataclass
class Kind:
    name: str
    role: str
    doc: str
    shown: str
    revisable: bool
    interned: bool
    late: bool
    pending: str
    alias: str
    column_traits: dict[str, int]
    columns: list[Column]
    views: dict[str, dict[str, Any]]

    @property
    def is_definition(self) -> bool:
        return self.role == "definition"


def make_column(name: str, type_text: str, doc: str) -> Column:
    match = TYPE.fullmatch(type_text)
    if match is None or name in RESERVED_COLUMNS:
        raise SystemExit(f"schemas: bad column {name} of type {type_text}")
    return Column(name, type_text, doc, match["base"], match["argument"] or "", bool(match["list"]))


def find_column_traits(name: str, table: dict[str, Any], columns: list[Column]) -> dict[str, int]:
    """Returns the index of each column that generic code acts on, or -1 if the kind has none."""
    indexes = {column.name: index for index, column in enumerate(columns)}
    for column in columns:
        if COMMON_COLUMNS.get(column.name, column.type) != column.type:
            raise SystemExit(f"schemas: {name}.{column.name} must be {COMMON_COLUMNS[column.name]}")
    traits = {common: indexes.get(common, -1) for common in COMMON_COLUMNS}
    for trait in COLUMN_TRAITS:
        if trait in table and table[trait] not in indexes:
            raise SystemExit(f"schemas: {trait} names no column of {name}")
        traits[trait] = indexes[table[trait]] if trait in table else -1
    return traits


def added_keys(role: str, columns: list[Column]) -> str:
    """Lists the keys that record-dump adds to a kind that has no view of its own."""
    names = [column.name for column in columns] if role == "event" else []
    keys = {
        "thread_id": "`thread`" if "tid" in names else "`pid`, `tid`, `thread`",
        "event_id": "`event`",
        "method_id": "`method`",
        "callsite": "`stack` (names, root first)",
    }
    return ", ".join(added for column, added in keys.items() if column in names)


def make_kind(name: str, table: dict[str, Any]) -> Kind:
    columns = [make_column(key, *value) for key, value in table["columns"].items()]
    if name in RESERVED_KINDS or table["role"] not in ROLES:
        raise SystemExit(f"schemas: {name} has a reserved name or an unknown role")
    if table.keys() - {*OTHER_KEYS, *COLUMN_TRAITS, *VIEWS}:
        raise SystemExit(f"schemas: {name} has an unknown key")
    if table.get("pending") not in [None, *PENDING]:
        raise SystemExit(f"schemas: {name} has an unknown value for pending")
    if table["role"] == "definition":
        columns.insert(0, make_column("id", "u32", "Counts from 1"))
    if table["role"] == "state" and columns[0].name != "ts":
        raise SystemExit(f"schemas: the first column of state kind {name} must be ts")
    return Kind(
        name=name,
        role=table["role"],
        doc=" ".join(table["doc"].split()),
        shown=table.get("shown", added_keys(table["role"], columns)),
        revisable=table.get("revisable", False),
        interned=table.get("interned", False),
        late=table.get("late", False),
        pending=table.get("pending", "nothing"),
        alias=table.get("alias", name),
        column_traits=find_column_traits(name, table, columns),
        columns=columns,
        views={purpose: table[purpose] for purpose in VIEWS if purpose in table},
    )


def load_kinds(folder: Path) -> list[Kind]:
    """Returns the kinds by role, each after the definitions that it refers to."""
    by_name: dict[str, Kind] = {}
    # Falling order puts samples.toml first: at one instant, mappings change before JIT code does.
    for path in sorted(folder.glob("*.toml"), reverse=True):
        for name, table in tomllib.loads(path.read_text(encoding="utf-8")).items():
            if name in by_name:
                raise SystemExit(f"schemas: {name} is defined twice")
            by_name[name] = make_kind(name, table)

    ordered: dict[str, Kind] = {}

    def place(kind: Kind) -> None:
        for column in kind.columns:
            if column.target is None:
                continue
            if column.target not in by_name or not by_name[column.target].is_definition:
                raise SystemExit(f"schemas: {kind.name}.{column.name} refers to no definition")
            if column.target != kind.name:
                place(by_name[column.target])
        ordered.setdefault(kind.name, kind)

    # Facts and symbols say how to read the definitions that are written along with them.
    for kind in by_name.values():
        if kind.role == "note" and all(column.target is None for column in kind.columns):
            place(kind)
    for kind in sorted(by_name.values(), key=lambda kind: (ROLES.index(kind.role), kind.late)):
        place(kind)
    return list(ordered.values())
