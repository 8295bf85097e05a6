/* Turns values over time, in any order, into `counter_track` and `counter` rows in time order. */
#ifndef TP_SOURCES_COMMON_COUNTERS_H
#define TP_SOURCES_COMMON_COUNTERS_H

#include "base/cursor.h"
#include "sources/common/threads.h"
#include "sources/common/timeline.h"

/* Zeroed but for its name, it describes a counter of the whole machine. */
struct tp_counter_key {
    const char *name; /* NULL to take the name that `owner` has in the end */
    const char *unit; /* may be NULL */
    uint32_t owner;   /* a track: the counter belongs to the nearest thread or process from it up */
    bool of_process;  /* it belongs to the process even if `owner` is a thread */
    bool of_cpu;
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

/* Returns the id of a counter, adding it if it is new. Copies the strings. */
uint32_t tp_counter_id(struct tp_counters *counters, struct tp_counter_key key);

void tp_add_counter(struct tp_counters *counters, struct tp_time time, uint32_t id, int64_t value);
void tp_add_real_counter(struct tp_counters *counters, struct tp_time time, uint32_t id,
                         double value);

/* The same, for a number in decimal. Returns false, and adds nothing, if the text is not one. */
bool tp_add_counter_text(struct tp_counters *counters, struct tp_time time, uint32_t id,
                         const char *text);

/* Writes a value at once, for a source that learns it while it writes its own items. */
void tp_put_counter_now(struct tp_counters *counters, int64_t ts, uint32_t id, int64_t value,
                        struct tp_writer *out);

/* kit.c calls the rest. */
void tp_write_counter(struct tp_counters *counters, int64_t ts, struct tp_cursor item,
                      struct tp_writer *out);
void tp_counters_deinit(struct tp_counters *counters);

#endif
