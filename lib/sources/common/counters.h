/* Takes counter values in any order, and writes `counter_track` and `counter` rows in time
 * order. */
#ifndef TP_SOURCES_COMMON_COUNTERS_H
#define TP_SOURCES_COMMON_COUNTERS_H

#include "base/cursor.h"
#include "sources/common/threads.h"
#include "sources/common/timeline.h"

/* With only a name, it describes a counter of the whole machine. It is hashed as bytes, so it has
 * no padding. The functions below copy its strings. */
struct tp_counter_key {
    const char *name;    /* NULL to use the final name of `owner` */
    const char *unit;    /* may be NULL */
    uint32_t owner;      /* a track; the counter belongs to that track's thread or process */
    uint32_t of_process; /* true if it belongs to the process even when `owner` is a thread */
    uint32_t of_cpu;     /* true if it belongs to `cpu` */
    int32_t cpu;
};

/* tp_kit_init() sets it up. */
struct tp_counters {
    struct tp_threads *threads;
    struct tp_source_timeline *timeline;
    struct tp_interner texts;
    struct tp_interner keys;
    TP_VEC(uint32_t) rows; /* by id in `keys`: that of its `counter_track` row, or 0 */
};

void tp_add_counter(struct tp_counters *counters, struct tp_time time, struct tp_counter_key key,
                    int64_t value);
void tp_add_real_counter(struct tp_counters *counters, struct tp_time time,
                         struct tp_counter_key key, double value);

/* The same, for a number in decimal. Returns false, and adds nothing, if the text is not one. */
bool tp_add_counter_text(struct tp_counters *counters, struct tp_time time,
                         struct tp_counter_key key, const char *text);

/* Writes a value at once. It is for a source that computes the value while the kit is writing. */
void tp_put_counter_now(struct tp_counters *counters, int64_t ts, struct tp_counter_key key,
                        int64_t value, struct tp_writer *out);

/* kit.c calls the rest. */
void tp_write_counter(struct tp_counters *counters, int64_t ts, struct tp_cursor item,
                      struct tp_writer *out);
void tp_counters_deinit(struct tp_counters *counters);

#endif
