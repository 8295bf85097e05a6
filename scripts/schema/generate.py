"""Writes kinds.h, records.h, records.c or records.md from schemas/, to standard output."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from model import ROLES, Column, Kind, load_kinds
from views import views_source

Lines = Iterator[str]

BANNER = "Generated from schemas/ by scripts/schema/generate.py. Do not edit."
C_NUMBERS = {
    "u32": "uint32_t",
    "i32": "int32_t",
    "u64": "uint64_t",
    "i64": "int64_t",
    "time": "int64_t",
    "address": "uint64_t",
    "bool": "bool",
    "ref": "uint32_t",
}
ROLE_TITLES = {"definition": "Definitions", "note": "Notes", "state": "State", "event": "Events"}


def kind_constant(name: str) -> str:
    return f"TP_KIND_{name.upper()}"


def column_constant(kind: Kind, column: Column) -> str:
    return f"TP_COLUMN_{kind.name.upper()}_{column.name.upper()}"


def shape(column: Column) -> str:
    """Names the family of accessors in stream/batch.h and stream/table.h that serves a column."""
    if column.base == "bytes":
        return "bytes"
    single = "text" if column.base == "string" else "number"
    return single + "s" if column.is_list else single


def c_type(kind: Kind, column: Column) -> str:
    if shape(column) == "text":
        return "const char *"
    if shape(column) != "number":
        return f"struct tp_{shape(column)} "
    if column.base == "enum":
        return f"enum tp_{kind.name}_{column.name} "
    return C_NUMBERS[column.base] + " "


def kinds_header(kinds: list[Kind]) -> Lines:
    yield f"/* {BANNER} */\n#ifndef TP_STREAM_KINDS_H\n#define TP_STREAM_KINDS_H\n"
    yield "enum tp_kind {"
    yield from (f"    {kind_constant(kind.name)}," for kind in kinds)
    yield "    TP_KIND_COUNT,"
    yield "    TP_KIND_UNKNOWN = TP_KIND_COUNT,"
    yield "};\n\n#endif"


def row_struct(kind: Kind) -> Lines:
    for column in kind.columns:
        if column.values:
            names = ", ".join(f"TP_{kind.name}_{value}".upper() for value in column.values)
            yield f"enum tp_{kind.name}_{column.name} {{ {names} }};"
    yield f"enum {{ {', '.join(column_constant(kind, column) for column in kind.columns)} }};\n"
    yield f"/* {kind.doc} */\nstruct tp_{kind.name} {{"
    for column in kind.columns:
        yield f"    {c_type(kind, column)}{column.name}; /* {column.doc} */"
    yield "};\n"


def row_reader(kind: Kind) -> Lines:
    row = f"struct tp_{kind.name}"
    yield f"static inline {row} tp_{kind.name}_at(const struct tp_batch *batch, size_t row)\n{{"
    yield f"    return ({row}){{"
    for column in kind.columns:
        cast = f"({c_type(kind, column).strip()})" if shape(column) == "number" else ""
        getter = f"tp_{shape(column)}_at(batch, {column_constant(kind, column)}, row)"
        yield f"        .{column.name} = {cast}{getter},"
    yield "    };\n}\n"


def row_writer(kind: Kind) -> Lines:
    parameters = f"struct tp_writer *out, const struct tp_{kind.name} *row"
    constant = kind_constant(kind.name)
    yield f"static inline void tp_put_{kind.name}({parameters})\n{{"
    yield f"    struct tp_new_row added = tp_add_row(out, {constant});\n"
    for column in kind.columns:
        cast = "(uint64_t)" if shape(column) == "number" else ""
        index = column_constant(kind, column)
        yield f"    tp_set_{shape(column)}(added, {index}, {cast}row->{column.name});"
    yield "}\n"
    if not kind.is_definition:
        return
    for verb in ["define", "intern"] if kind.interned else ["define"]:
        yield f"static inline uint32_t tp_{verb}_{kind.name}({parameters})\n{{"
        yield f"    tp_put_{kind.name}(out, row);"
        yield f"    return tp_{verb}_last_row(out, {constant});\n}}\n"
    row = f"const struct tp_{kind.name} *"
    yield f"static inline {row}tp_{kind.name}_of(const struct tp_stream *stream, uint32_t id)\n{{"
    yield f"    return ({row})stream->kept[{constant}].items + id;\n}}\n"


def records_header(kinds: list[Kind]) -> Lines:
    yield f"/* {BANNER}\n * docs/extending.md describes these accessors. */"
    yield "#ifndef TP_STREAM_RECORDS_H\n#define TP_STREAM_RECORDS_H\n"
    yield '#include "stream/stream.h"\n#include "stream/writer.h"\n'
    for kind in kinds:
        yield from row_struct(kind)
        yield from row_reader(kind)
        yield from row_writer(kind)
    yield "#endif"


def row_keeper(kind: Kind) -> Lines:
    yield f"static void keep_{kind.name}(void *place, const struct tp_batch *batch, size_t row,"
    yield "        struct tp_arena *arena TP_UNUSED)\n{"
    yield f"    struct tp_{kind.name} *kept = place;\n"
    yield f"    *kept = tp_{kind.name}_at(batch, row);"
    for column in kind.columns:
        if shape(column) not in ("number", "text"):
            field = f"kept->{column.name}"
            # An empty list must take no memory, since a row may be revised any number of times.
            yield f"    {field}.items = {field}.count == 0 ? tp_arena_alloc(arena, 0) :"
            yield f"        tp_arena_copy(arena, {field}.items,"
            yield f"        {field}.count * sizeof *{field}.items);"
    yield "}\n"


def column_table(kind: Kind) -> Lines:
    yield f"static const struct tp_column_type {kind.name}_columns[] = {{"
    for column in kind.columns:
        target = kind_constant(column.target or "unknown")
        yield (
            f'    {{.name = "{column.name}", .notation = "{column.type}", '
            f".base = TP_TYPE_{column.base.upper()}, .shape = TP_SHAPE_{shape(column).upper()}, "
            f".target = {target}, .value_count = {len(column.values)}}},"
        )
    yield "};\n"


def traits_table(kinds: list[Kind]) -> Lines:
    yield "const struct tp_traits tp_traits[TP_KIND_COUNT + 1] = {"
    for kind in kinds:
        columns = ", ".join(f".{name} = {index}" for name, index in kind.column_traits.items())
        yield f'    {{.pending = TP_PENDING_{kind.pending.upper()}, .alias = "{kind.alias}",'
        yield f"     {columns}}},"
    absent = ", ".join(f".{name} = TP_ABSENT" for name in kinds[0].column_traits)
    yield f'    [TP_KIND_UNKNOWN] = {{.alias = "", {absent}}},'
    yield "};"


def records_source(kinds: list[Kind]) -> Lines:
    yield f'/* {BANNER} */\n#include "stream/records.h"\n#include "stream/view.h"\n'
    yield '_Static_assert(TP_KIND_COUNT <= 64, "a set of kinds is a uint64_t");\n'
    for kind in kinds:
        yield from column_table(kind)
        if kind.is_definition:
            yield from row_keeper(kind)
    yield "const struct tp_schema tp_schemas[TP_KIND_COUNT] = {"
    for kind in kinds:
        yield f'    {{.name = "{kind.name}", .kind = {kind_constant(kind.name)},'
        yield f"     .role = TP_ROLE_{kind.role.upper()}, .columns = {kind.name}_columns,"
        yield f"     .column_count = {len(kind.columns)}, .known_count = {len(kind.columns)},"
        if kind.is_definition:
            yield f"     .revisable = {int(kind.revisable)}, .interned = {int(kind.interned)},"
            yield f"     .row_size = sizeof(struct tp_{kind.name}), .keep = keep_{kind.name},"
        yield "    },"
    yield "};\n"
    yield from traits_table(kinds)
    yield from views_source(kinds)


def reference_page(kinds: list[Kind]) -> Lines:
    yield f"<!-- {BANNER} -->\n\n# Record kinds\n"
    yield "[The stream format](stream-format.md) explains the roles and the column types."
    for role in ROLES:
        yield f"\n## {ROLE_TITLES[role]}"
        for kind in (kind for kind in kinds if kind.role == role):
            revisable = " A row can be revised." if kind.revisable else ""
            shown = f" `record-dump` adds {kind.shown}." if kind.shown else ""
            yield f"\n### `{kind.name}`\n\n{kind.doc}{revisable}{shown}\n"
            yield "| Column | Type | Meaning |\n| --- | --- | --- |"
            for column in kind.columns:
                yield f"| `{column.name}` | `{column.type}` | {column.doc} |"


OUTPUTS: dict[str, Callable[[list[Kind]], Lines]] = {
    "kinds.h": kinds_header,
    "records.h": records_header,
    "records.c": records_source,
    "records.md": reference_page,
}

if __name__ == "__main__":
    print("\n".join(OUTPUTS[sys.argv[2]](load_kinds(Path(sys.argv[1])))))
