/* One stream that is being loaded: what the files of this folder share. */
#ifndef TP_SOURCES_JSONL_LOADER_H
#define TP_SOURCES_JSONL_LOADER_H

#include "base/json_tree.h"
#include "base/map.h"
#include "sources/common/threads.h"

/* Set the first two fields and zero the rest. */
struct tp_loader {
    struct tp_writer *out;
    struct tp_losses *losses;
    struct tp_map ids[TP_KIND_COUNT]; /* for each definition, an id in the text to the id written */
    const struct tp_table *latest_table;
    struct tp_interner kind_names;
    struct tp_buffer list;

    /* For rows that name things in place of giving ids. */
    struct tp_threads threads;
    struct tp_interner names;
    TP_VEC(uint32_t) named_ids;
    struct tp_map incomplete_events; /* made for rows with no weight or CPU time, so far */
    TP_VEC(struct tp_loose_slice) loose_slices;
};

/* A row on its way in. A view takes out the keys that are not columns, and presets the columns that
 * follow from them. */
struct tp_json_row {
    struct tp_json *object;
    uint64_t presets[TP_MAX_COLUMNS];
    bool is_preset[TP_MAX_COLUMNS];
    bool done; /* the view has written it, or will */
};

static inline void tp_preset(struct tp_json_row *row, size_t column, uint64_t value)
{
    row->presets[column] = value;
    row->is_preset[column] = true;
}

static inline bool tp_json_has(const struct tp_json_row *row, const char *key)
{
    return tp_json_get(row->object, key) != NULL;
}

/* In load_rows.c */

TP_MUST_USE bool tp_load_schema(struct tp_loader *loader, struct tp_json *object,
                                struct tp_error *err);
TP_MUST_USE bool tp_load_row(struct tp_loader *loader, const char *kind, struct tp_json *object,
                             struct tp_error *err);

/* Takes an integer, or a string of decimal or 0x digits. An absent key leaves *value alone. */
TP_MUST_USE bool tp_json_number(const struct tp_json *object, const char *key, uint64_t *value,
                                struct tp_error *err);

/* Converts a value for a column that holds numbers. */
TP_MUST_USE bool tp_json_cell(const struct tp_loader *loader, const struct tp_column_type *type,
                              const struct tp_json *json, uint64_t *value, struct tp_error *err);

/* Returns "" if the key is absent or not a string. */
const char *tp_json_text(const struct tp_json *object, const char *key);

/* Returns the id that was written for the definition that `key` refers to, or 0. */
uint32_t tp_loaded_id(const struct tp_loader *loader, enum tp_kind kind,
                      const struct tp_json *object, const char *key);

void tp_loader_deinit(struct tp_loader *loader);

/* In load_views.c */

/* Changes *kind if the row stands for one item in the list of another kind. */
TP_MUST_USE bool tp_apply_load_view(struct tp_loader *loader, const char **kind,
                                    struct tp_json_row *row, struct tp_error *err);

uint32_t tp_frame_named(struct tp_loader *loader, const char *name);

/* In load_slices.c */

/* For a row whose thread and event are preset. It is written at the stream's end. */
TP_MUST_USE bool tp_keep_loose_slice(struct tp_loader *loader, struct tp_json_row *row,
                                     struct tp_error *err);
void tp_write_loose_slices(struct tp_loader *loader);

#endif
