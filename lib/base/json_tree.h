/* Reads a small JSON text, such as one line, into a tree. yajl's own tree would allow comments and
 * repeated keys, cut strings at a NUL, and have no limits. */
#ifndef TP_BASE_JSON_TREE_H
#define TP_BASE_JSON_TREE_H

#include "base/arena.h"
#include "base/error.h"

enum tp_json_type {
    TP_JSON_NULL,
    TP_JSON_BOOL,
    TP_JSON_INTEGER, /* written as digits alone, and within 64 signed bits */
    TP_JSON_REAL,
    TP_JSON_STRING,
    TP_JSON_ARRAY,
    TP_JSON_OBJECT,
};

struct tp_json {
    const char *key; /* of an object's member */
    enum tp_json_type type;
    uint32_t count; /* of items */
    union {
        int64_t integer; /* 0 or 1 for a bool */
        double real;
        const char *text;
        struct tp_json *items; /* of an array or an object, in the text's order */
    };
};

/* Returns a tree that lives in `arena`, or NULL. */
struct tp_json *tp_json_parse(const char *text, struct tp_arena *arena, struct tp_error *err);

/* The calls below take NULL, or a value of any type. */

static inline bool tp_json_is(const struct tp_json *json, enum tp_json_type type)
{
    return json != NULL && json->type == type;
}

/* Returns NULL unless it is a string. */
static inline const char *tp_json_string(const struct tp_json *json)
{
    return tp_json_is(json, TP_JSON_STRING) ? json->text : NULL;
}

/* Returns 0 unless it is an integer or a bool. */
static inline int64_t tp_json_integer(const struct tp_json *json)
{
    return tp_json_is(json, TP_JSON_INTEGER) || tp_json_is(json, TP_JSON_BOOL) ? json->integer : 0;
}

/* Returns 0 unless it is an array. */
static inline size_t tp_json_length(const struct tp_json *json)
{
    return tp_json_is(json, TP_JSON_ARRAY) ? json->count : 0;
}

/* Returns NULL if there is no such member. */
struct tp_json *tp_json_get(const struct tp_json *object, const char *key);

/* Moves the members that follow it. */
void tp_json_remove(struct tp_json *object, const char *key);

#endif
