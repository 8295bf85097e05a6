/* The tables of a pprof profile, which its samples refer to.
 *
 * A file is one Profile message (schemas/pprof.proto), usually gzipped. Its fields come in any
 * order and the strings are usually last, so the tables are read in a pass of their own. */
#ifndef TP_PPROF_TABLES_H
#define TP_PPROF_TABLES_H

#include "base/error.h"
#include "base/loss.h"
#include "base/map.h"
#include "base/protobuf.h"
#include "base/source.h"
#include "schemas/pprof.pb-c.h"

enum { TP_PPROF_SAMPLE_FIELD = 2 }; /* Profile.sample */

struct tp_pprof_entry {
    const void *message;
    uint32_t row; /* what it was written as; 0 until then */
};

/* Ids usually count from 1 in file order. Only those that do not are in the map. */
struct tp_pprof_table {
    TP_VEC(struct tp_pprof_entry) entries;
    struct tp_map odd_ids; /* to an index plus 1 */
};

/* Set `losses` and zero the rest. */
struct tp_pprof_tables {
    struct tp_losses *losses;
    struct tp_pprof_table mappings;
    struct tp_pprof_table locations;
    struct tp_pprof_table functions;
    TP_VEC(const char *) strings;
    TP_VEC(const Pprof__ValueType *) sample_types;
    TP_VEC(int64_t) comments;
    Pprof__Profile scalars; /* the fields that do not repeat */
    struct tp_arena arena;
};

/* Reads the next field of the Profile, and gives its whole encoding too. Both are good until the
 * next read. Returns false, and does not move, at the end or at a cut or malformed field. */
bool tp_pprof_next_field(struct tp_source *file, struct tp_proto_field *field,
                         struct tp_cursor *whole);

/* Reads all but the samples. Fails if several profiles were joined into one file. */
TP_MUST_USE bool tp_pprof_read_tables(struct tp_pprof_tables *tables, struct tp_source *file,
                                      struct tp_error *err);
void tp_pprof_tables_deinit(struct tp_pprof_tables *tables);

struct tp_pprof_entry *tp_pprof_find_among_odd(const struct tp_pprof_table *table, uint64_t id);

/* Returns NULL if no entry has this id. */
static inline struct tp_pprof_entry *tp_pprof_find(const struct tp_pprof_table *table, uint64_t id)
{
    if (TP_UNLIKELY(table->odd_ids.count > 0))
        return tp_pprof_find_among_odd(table, id);
    return id > 0 && id <= table->entries.count ? &table->entries.items[id - 1] : NULL;
}

/* Returns "", and counts a loss, if there is no such string. */
const char *tp_pprof_string(const struct tp_pprof_tables *tables, int64_t index);

extern const struct tp_cause tp_pprof_malformed;
extern const struct tp_cause tp_pprof_dangling_id;

#endif
