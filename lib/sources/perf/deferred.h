/* Moves each deferred user chain in front of the samples that need it.
 *
 * With `--call-graph fp,defer`, a sample's chain ends in a cookie, and the user part follows in a
 * CALLCHAIN_DEFERRED record when the thread leaves the kernel. That can take any time, so while a
 * chain is awaited all records go through the external sorter, which keeps their order. */
#ifndef TP_SOURCES_PERF_DEFERRED_H
#define TP_SOURCES_PERF_DEFERRED_H

#include "base/sorter.h"
#include "sources/perf/record.h"

/* Set the first three and zero the rest. */
struct tp_perf_deferred {
    tp_perf_handler *handler;
    void *context;
    const struct tp_perf_attrs *attrs;

    /* The rest is private. */
    struct tp_map cookies; /* by tid: the cookie of the thread's latest system call */
    struct tp_map awaited; /* by tid: the sorter's key for that call's chain, until it comes */
    struct tp_sorter *held;
    uint64_t last_key;
};

/* A tp_perf_handler for records in time order, whose context is a struct tp_perf_deferred. This
 * function and the next fail if the handler or the scratch file does. */
TP_MUST_USE bool tp_perf_deferred_add(void *context, const struct tp_perf_record *record,
                                      struct tp_error *err);

/* Passes on whatever is held, whether its chain has come or not. */
TP_MUST_USE bool tp_perf_deferred_release(struct tp_perf_deferred *deferred, struct tp_error *err);

void tp_perf_deferred_deinit(struct tp_perf_deferred *deferred);

#endif
