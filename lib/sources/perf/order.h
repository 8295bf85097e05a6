/* Puts perf records in time order.
 *
 * perf drains one buffer for each processor and then writes FINISHED_ROUND. Whatever is older than
 * the newest record of the round before has arrived by then, so two rounds are all that wait here.
 * Rounds too large for memory go through the external sorter, as does a file with no rounds. */
#ifndef TP_SOURCES_PERF_ORDER_H
#define TP_SOURCES_PERF_ORDER_H

#include "base/sorter.h"
#include "sources/perf/record.h"

/* Set the first three and zero the rest. */
struct tp_perf_order {
    /* Gets each record. A record that had no time is given the time of its place in the order. */
    tp_perf_handler *handler;
    void *context;

    /* The recorder has merged the buffers itself, as simpleperf does, and writes no rounds. What
     * disorder remains is short, and a record without a time belongs where it is in the file. */
    bool merged;

    uint64_t late_count; /* records that were passed on after a newer one */
    uint64_t newest_time;
    uint64_t released_time; /* of the newest record that was passed on */

    /* The rest is private. */
    struct tp_buffer rounds[2];
    unsigned current; /* which of `rounds` is being filled */
    TP_VEC(struct tp_keyed) index;
    size_t sorted_count;        /* the entries at its start that are left from earlier rounds */
    struct tp_sorter *overflow; /* if there is one, it holds everything */
    uint64_t safe_time;         /* what `newest_time` was when the last round ended */
};

/* Each fails if the handler or the scratch file does. */
TP_MUST_USE bool tp_perf_order_add(struct tp_perf_order *order, const struct tp_perf_record *record,
                                   struct tp_error *err);
TP_MUST_USE bool tp_perf_order_end_round(struct tp_perf_order *order, struct tp_error *err);
TP_MUST_USE bool tp_perf_order_finish(struct tp_perf_order *order, struct tp_error *err);

void tp_perf_order_deinit(struct tp_perf_order *order);

/* These put a record into a sorter, and read it from the bytes that the sorter gives back. */
void tp_perf_sort_record(struct tp_sorter *sorter, uint64_t key,
                         const struct tp_perf_record *record);
void tp_perf_load_record(struct tp_perf_record *record, const uint8_t *stored);

#endif
