/* What a kind's columns are. schemas/ defines the built-in kinds; a stream can declare more kinds,
 * and more columns for any kind. docs/stream-format.md has the encoding. */
#ifndef TP_STREAM_SCHEMA_H
#define TP_STREAM_SCHEMA_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "stream/kinds.h"

enum tp_role { TP_ROLE_DEFINITION, TP_ROLE_NOTE, TP_ROLE_STATE, TP_ROLE_EVENT };

enum tp_type {
    TP_TYPE_U32,
    TP_TYPE_I32,
    TP_TYPE_U64,
    TP_TYPE_I64,
    TP_TYPE_TIME,
    TP_TYPE_ADDRESS,
    TP_TYPE_BOOL,
    TP_TYPE_STRING,
    TP_TYPE_BYTES,
    TP_TYPE_ENUM,
    TP_TYPE_REF,
};

/* What one cell holds. Every type but `string` and `bytes` is a number. */
enum tp_shape { TP_SHAPE_NUMBER, TP_SHAPE_TEXT, TP_SHAPE_NUMBERS, TP_SHAPE_TEXTS, TP_SHAPE_BYTES };

struct tp_column_type {
    const char *name;
    const char *notation; /* as in schemas/: "ref(frame)[]" */
    enum tp_type base;
    enum tp_shape shape;
    enum tp_kind target;  /* of a reference; otherwise TP_KIND_UNKNOWN */
    uint32_t value_count; /* of an enum */
};

struct tp_batch;

struct tp_schema {
    const char *name;
    enum tp_kind kind; /* TP_KIND_UNKNOWN unless built in */
    enum tp_role role; /* an unknown kind is an event if it has a `ts`, and otherwise a note */
    const struct tp_column_type *columns;
    size_t column_count;
    size_t known_count; /* the built-in columns come first, in the order of TP_COLUMN_... */

    /* For definitions, whose column 0 is the id. */
    bool revisable; /* a later row may repeat an id, and replaces the earlier row */
    bool interned;  /* equal rows are the same thing */
    size_t row_size;
    void (*keep)(void *place, const struct tp_batch *batch, size_t row, struct tp_arena *arena);
};

extern const struct tp_schema tp_schemas[TP_KIND_COUNT];

/* The work that rows of a kind still need before a sink can sum them, from least to most. */
enum tp_pending {
    TP_PENDING_NOTHING,
    TP_PENDING_COUNTING,  /* frame-intern adds an event and totals for them, and they stay */
    TP_PENDING_STACKS,    /* frame-intern replaces them */
    TP_PENDING_RESOLVING, /* frame-unwind and jit-resolve also read them, before it does */
    TP_PENDING_DECODING,  /* etm-decode replaces them */
};

enum { TP_ABSENT = -1 };

/* All that filters, merges, the driver and JSON lines need to know of a kind, from schemas/. */
struct tp_traits {
    enum tp_pending pending;
    const char *alias; /* the name that users know its rows by; usually the kind's own */

    /* The index of the column of each name, or TP_ABSENT. */
    int ts, dur, continued, thread_id, tid, cpu, event_id, method_id, callsite, weight;

    /* The index of the column that the schema names for each purpose, or TP_ABSENT. */
    int marker; /* where it is not 0, the row marks a break that concerns every thread */
    int set_id; /* holds the id of a row of this kind, which may be its own row's */
};

extern const struct tp_traits tp_traits[TP_KIND_COUNT + 1]; /* TP_KIND_UNKNOWN has none */

/* Sets of kinds: TP_KINDS(FRAME) | TP_KINDS(MAPPING). */
#define TP_KINDS(name) ((uint64_t)1 << TP_KIND_##name)
#define TP_ALL_KINDS UINT64_MAX

static inline bool tp_kinds_have(uint64_t kinds, enum tp_kind kind)
{
    return kind != TP_KIND_UNKNOWN && (kinds >> kind & 1) != 0;
}

static inline bool tp_is_list(const struct tp_column_type *type)
{
    return type->shape != TP_SHAPE_NUMBER && type->shape != TP_SHAPE_TEXT;
}

/* Returns TP_KIND_UNKNOWN if no built-in kind has this name. */
enum tp_kind tp_kind_named(const char *name);

/* Returns the column's index, or -1. */
int tp_column_named(const struct tp_schema *schema, const char *name);

/* Returns the index of the numeric column `ts`, or -1. */
int tp_time_column(const struct tp_schema *schema);

/* Returns a schema in `arena` with the built-in columns of the kind `name`, if any, and room for
 * TP_MAX_COLUMNS. */
struct tp_schema *tp_schema_create(struct tp_arena *arena, const char *name);

/* Adds a column to a schema from tp_schema_create(), unless it is there. Fails if it is there with
 * another type, if the notation is wrong, and past the limit. */
TP_MUST_USE bool tp_schema_declare(struct tp_schema *schema, struct tp_arena *arena,
                                   const char *name, const char *notation, struct tp_error *err);

/* The name of an enum's value: *size bytes, with no NUL. `value` is below value_count. */
const char *tp_enum_name(const struct tp_column_type *type, uint64_t value, size_t *size);

#endif
