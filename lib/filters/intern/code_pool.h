/* An output that only sums does not tell apart the processes that ran a file, nor the compilations
 * of a JIT function. For it, the first mapping of a file and the first frame of a line of JIT code
 * stand for all the later ones, so that those make no new frames or call sites. */
#ifndef TP_FILTERS_INTERN_CODE_POOL_H
#define TP_FILTERS_INTERN_CODE_POOL_H

#include "stream/records.h"

struct tp_pooled {
    uint32_t id;
    uint64_t unchanged_since; /* the earliest `mapped_by` that a file was found to fit, or 0 */
};

/* Zeroed is empty. */
struct tp_code_pool {
    struct tp_interner keys;
    TP_VEC(struct tp_pooled) entries; /* by key, less one */
};

/* These return a pointer to the id that stands for a row. The id is 0 until the caller sets it, and
 * the pointer is good until the next call. Strings are compared by address, so intern them. */
uint32_t *tp_pooled_mapping(struct tp_code_pool *pool, const struct tp_mapping *mapping,
                            const struct tp_stream *stream);
uint32_t *tp_pooled_jit_frame(struct tp_code_pool *pool, const struct tp_frame *frame,
                              const char *mapping_name);

void tp_code_pool_deinit(struct tp_code_pool *pool);

#endif
