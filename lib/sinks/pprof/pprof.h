/* The sum of any number of streams as one pprof profile.
 *
 * Unlike a struct tp_profile it keeps addresses and mappings. Equal things are interned, so equal
 * pointers mean equal content, and writing puts them in an order that depends on content alone. */
#ifndef TP_SINKS_PPROF_PPROF_H
#define TP_SINKS_PPROF_PPROF_H

#include "base/output.h"
#include "profile/measure.h"
#include "sinks/pprof/pprof_heading.h"

/* The structs from here to tp_pprof_cell are interned as bytes, so they have no padding. */

struct tp_pprof_mapping {
    const char *file;
    const char *build_id;
    uint64_t start;
    uint64_t limit;
    uint64_t offset;
};

struct tp_pprof_function {
    const char *name;
    const char *system_name; /* "" unless it differs */
    const char *file;
    uint64_t start_line;
};

struct tp_pprof_line {
    struct tp_pprof_function function;
    uint64_t number;
};

struct tp_pprof_location {
    struct tp_pprof_mapping mapping;
    uint64_t address;
    uint64_t line_count;
    struct tp_pprof_line lines[]; /* innermost first */
};

struct tp_pprof_label {
    const char *key;
    const char *text; /* "" for a number */
    int64_t number;
};

struct tp_pprof_node {
    uint32_t parent; /* 0 at the root; a smaller id otherwise */
    uint32_t location;
};

struct tp_pprof_cell {
    uint32_t labels;
    uint32_t node;
    uint32_t event; /* an index into `events` */
};

/* Start it zeroed, then set the view. */
struct tp_pprof_export {
    const struct tp_view *view; /* it picks the default sample type */

    struct tp_interner strings; /* valid UTF-8, with no control characters */
    struct tp_interner locations;
    struct tp_interner label_sets;      /* arrays of labels, by key */
    TP_VEC(struct tp_pprof_node) nodes; /* id - 1 is the index */
    struct tp_map node_ids;
    struct tp_interner cells;
    TP_VEC(struct tp_amounts) amounts; /* of each cell */
    TP_VEC(struct tp_profile_event) events;
    struct tp_interner event_keys;
    struct tp_pprof_heading heading;
};

/* A stage that adds each good stream to `exporter`, at its end. */
struct tp_stage tp_pprof_export_stage(struct tp_pprof_export *exporter);

/* Writes the gzipped profile. Counts in `losses` the inputs that lack the default weight. */
TP_MUST_USE bool tp_pprof_export_write(const struct tp_pprof_export *exporter,
                                       struct tp_output *output, struct tp_losses *losses,
                                       struct tp_error *err);

void tp_pprof_export_deinit(struct tp_pprof_export *exporter);

#endif
