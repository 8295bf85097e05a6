/* One record of a perf.data file, and the fields that its attr gives it. */
#ifndef TP_SOURCES_PERF_RECORD_H
#define TP_SOURCES_PERF_RECORD_H

#include "base/error.h"
#include "sources/perf/attr.h"
#include "sources/perf/format.h"

struct tp_perf_record {
    uint32_t type;
    uint16_t misc;
    bool time_is_inferred; /* it had none, and perf/order.c has given it one */
    struct tp_cursor body; /* without the header and the trailer */

    /* From a sample's first fields, or from the trailer of another record. */
    uint32_t attr; /* the index of its event; 0 if the record does not say */
    int32_t pid;   /* these three are -1 if absent */
    int32_t tid;
    int32_t cpu;
    uint64_t time; /* 0 if absent; at most INT64_MAX */

    /* Where the record ends in the input, which is where an AUXTRACE's payload starts. For a
     * compressed record, where the piece that completed it ends. */
    uint64_t end_offset;

    uint64_t user_data; /* starts as 0, and stays with the record through sorting */
};

/* The record is valid only during the call. Returns false to stop the reading, with *err
 * set. */
typedef bool tp_perf_handler(void *context, const struct tp_perf_record *record,
                             struct tp_error *err);

static inline enum tp_perf_mode tp_perf_mode_of(const struct tp_perf_record *record)
{
    unsigned mode = record->misc & TP_PERF_MISC_MODE;

    return mode < TP_PERF_MODE_COUNT ? (enum tp_perf_mode)mode : TP_PERF_MODE_UNKNOWN;
}

static inline bool tp_perf_is_switch(const struct tp_perf_record *record)
{
    return record->type == TP_PERF_SWITCH || record->type == TP_PERF_SWITCH_CPU_WIDE;
}

/* Given a record's type and whole body, fills in `attr` to `time` and takes off the trailer.
 * Returns false for a sample of no known event. */
TP_MUST_USE bool tp_perf_identify(struct tp_perf_record *record, const struct tp_perf_attrs *attrs);

enum { TP_PERF_BRANCH_SIZE = 3 * sizeof(uint64_t) };

/* The cursors point into the record, and are empty where it has no such field. */
struct tp_perf_sample {
    uint64_t ip;
    uint64_t period;
    struct tp_cursor counters; /* those read with it: see tp_perf_next_counter() */
    struct tp_cursor chain;    /* u64 addresses and marks, leaf first */
    struct tp_cursor raw;      /* a tracepoint's fields */
    struct tp_cursor branches; /* u64 source, target, flags; newest first */
    uint64_t register_abi;
    struct tp_cursor registers; /* a u64 for each bit of the attr's mask */
    struct tp_cursor stack;     /* only the valid part */
};

struct tp_perf_counter {
    uint64_t value;
    uint64_t id; /* 0 if the recording does not say whose it is */
};

/* Takes one counter off a sample's `counters`. Returns false if none is left. */
bool tp_perf_next_counter(struct tp_cursor *counters, const struct tp_perf_attr *attr,
                          struct tp_perf_counter *counter);

/* Tells quickly whether a sample's chain defers its user part. It may give a false positive, but
 * never a false negative. */
bool tp_perf_may_hold_cookie(const struct tp_perf_record *record, const struct tp_perf_attr *attr);

/* Returns false if the record is too short for its fields. */
TP_MUST_USE bool tp_perf_parse_sample(const struct tp_perf_record *record,
                                      const struct tp_perf_attr *attr,
                                      struct tp_perf_sample *sample);

#endif
