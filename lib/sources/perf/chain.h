/* A sample's stack: its own address, then its call chain without context markers or junk. */
#ifndef TP_SOURCES_PERF_CHAIN_H
#define TP_SOURCES_PERF_CHAIN_H

#include "sources/perf/record.h"

/* Zeroed is empty. Release it with tp_perf_chain_deinit(). */
struct tp_perf_chain {
    TP_VEC(uint64_t) pcs; /* leaf first */
    size_t kernel_count;  /* how many of `pcs`, from the leaf, are outside the process */
    bool has_junk;        /* entries that cannot be addresses were dropped */
    bool lacks_user_part; /* the deferred user part never came */

    /* The latest deferred user part of each thread. Both maps give an index plus 1. */
    TP_VEC(struct tp_perf_user_part) parts;
    struct tp_map part_of_thread;
    struct tp_map part_of_cookie;
};

/* Replaces the chain with that of this sample. */
void tp_perf_build_chain(struct tp_perf_chain *chain, const struct tp_perf_sample *sample,
                         enum tp_perf_mode mode, const struct tp_perf_attr *attr);

/* Returns the cookie that stands for the user part of a recorded chain, or 0. */
uint64_t tp_perf_cookie_in(struct tp_cursor words);

/* Takes a CALLCHAIN_DEFERRED record ahead of its samples. Returns false if it is malformed. */
TP_MUST_USE bool tp_perf_keep_deferred(struct tp_perf_chain *chain,
                                       const struct tp_perf_record *record);

void tp_perf_chain_deinit(struct tp_perf_chain *chain);

#endif
