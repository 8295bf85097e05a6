/* A sample's stack: its call chain without the marks and the junk, starting at its own address. */
#ifndef TP_PERF_CHAIN_H
#define TP_PERF_CHAIN_H

#include "perf/record.h"

/* Zeroed is empty. Release it with tp_perf_chain_deinit(). */
struct tp_perf_chain {
    TP_VEC(uint64_t) pcs; /* leaf first */
    size_t kernel_count;  /* the first so many are not in the sampled process */
    bool has_junk;        /* something was left out that cannot be a frame */
    bool lacks_user_part; /* it was deferred, and has not arrived */

    /* The user parts that have arrived and may still be needed, by their cookies. */
    struct tp_map deferred;
    TP_VEC(struct tp_buffer) parts;
    TP_VEC(size_t) free_parts;
};

/* Replaces the chain with that of this sample. */
void tp_perf_build_chain(struct tp_perf_chain *chain, const struct tp_perf_sample *sample,
                         enum tp_perf_mode mode, const struct tp_perf_attr *attr);

/* A CALLCHAIN_DEFERRED record comes after its samples. Keep it as soon as it is read, and drop it
 * when its time has come. The first returns false if it is malformed. */
TP_MUST_USE bool tp_perf_keep_deferred(struct tp_perf_chain *chain,
                                       const struct tp_perf_record *record);
void tp_perf_drop_deferred(struct tp_perf_chain *chain, const struct tp_perf_record *record);

void tp_perf_chain_deinit(struct tp_perf_chain *chain);

#endif
