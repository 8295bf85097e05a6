/* The tables of a pprof profile, which its samples refer to.
 *
 * A file is one Profile message (schemas/pprof.proto), usually gzipped. Its fields come in any
 * order and the strings are usually last, so the tables are read in a pass of their own. */
#ifndef TP_SOURCES_PPROF_TABLES_H
#define TP_SOURCES_PPROF_TABLES_H

#include "base/map.h"
#include "base/protobuf.h"
#include "base/source.h"
#include "schemas/pprof.pb-c.h"
#include "stream/batch.h"

enum { TP_PPROF_SAMPLE_FIELD = 2 }; /* Profile.sample */

/* The ids of one table. They usually count from 1 in file order, and then need no map. */
struct tp_pprof_ids {
    size_t count;
    size_t in_order;
    struct tp_map others; /* to an index plus 1 */
};

/* These hold the messages of the same names, in a quarter of the room that protobuf-c takes. */

struct tp_pprof_mapping {
    uint64_t memory_start;
    uint64_t memory_limit;
    uint64_t file_offset;
    int64_t filename;
    int64_t build_id;
};

struct tp_pprof_function {
    int64_t name;
    int64_t system_name;
    int64_t filename;
    int64_t start_line;
};

struct tp_pprof_line {
    uint64_t function_id;
    int64_t line;
};

struct tp_pprof_location {
    uint64_t mapping_id;
    uint64_t address;
    uint32_t first_line; /* among the tables' lines; the innermost comes first */
    uint32_t line_count;
};

/* Set `losses` and zero the rest. */
struct tp_pprof_tables {
    struct tp_losses *losses;
    struct tp_pprof_ids mapping_ids;
    struct tp_pprof_ids location_ids;
    struct tp_pprof_ids function_ids;
    TP_VEC(struct tp_pprof_mapping) mappings;
    TP_VEC(struct tp_pprof_location) locations;
    TP_VEC(struct tp_pprof_function) functions;
    TP_VEC(struct tp_pprof_line) lines;
    TP_VEC(const char *) strings;
    const Pprof__Profile *profile; /* has all the other fields, except the samples */
    uint64_t field_count;
    struct tp_arena arena;
    struct tp_arena scratch; /* for the field that is being checked */
};

/* Reads the next field of the Profile, and gives its whole encoding too. Both are valid until the
 * next read. Returns false, and does not move, at the end or at a cut or malformed field. */
bool tp_pprof_next_field(struct tp_source *file, struct tp_proto_field *field,
                         struct tp_bytes *whole);

/* Reads all but the samples. Fails if several profiles were joined into one file. */
TP_MUST_USE bool tp_pprof_read_tables(struct tp_pprof_tables *tables, struct tp_source *file,
                                      struct tp_error *err);
void tp_pprof_tables_deinit(struct tp_pprof_tables *tables);

/* Returns the index plus 1 of the entry that has this id, or 0. */
static inline size_t tp_pprof_position(const struct tp_pprof_ids *ids, uint64_t id)
{
    return id <= ids->in_order ? id : tp_map_get(&ids->others, id);
}

/* Returns "", and counts a loss, if there is no such string. */
const char *tp_pprof_string(const struct tp_pprof_tables *tables, int64_t index);

extern const struct tp_cause tp_pprof_malformed;
extern const struct tp_cause tp_pprof_dangling_id;

#endif
