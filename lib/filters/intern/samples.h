/* Turns the addresses of raw samples into frames and call sites.
 *
 * A pc is, in this order: the JIT code that lived there; a miss inside a JIT cache; the frame that
 * the source gave for it; or a place in a mapping. Mappings are written on first use. */
#ifndef TP_FILTERS_INTERN_SAMPLES_H
#define TP_FILTERS_INTERN_SAMPLES_H

#include "filters/intern/code_pool.h"
#include "filters/intern/live_code.h"
#include "model/spaces.h"
#include "model/thread_states.h"

struct tp_written_mapping {
    uint32_t id; /* 0 until a frame needs it */
    bool is_managed;
};

/* Address spaces, and the id under which each of their rows has been written. */
struct tp_written_spaces {
    struct tp_spaces spaces;
    TP_VEC(struct tp_written_mapping) mappings; /* by row */
};

/* Set `pools_code` and zero the rest. */
struct tp_samples {
    bool pools_code;
    struct tp_code_pool pool;
    struct tp_written_spaces mappings;
    struct tp_written_spaces caches; /* each JIT cache as the mapping `[jit: NAME]` */
    struct tp_live_codes codes;
    uint32_t moves;
    struct tp_interner misses; /* the places inside caches that had no code */
    struct tp_samples_memo *memo;
};

/* Applies a batch of `mmap`, `process_change`, `jit_cache`, `jit_code`, `jit_move` or
 * `jit_release` rows. */
void tp_samples_apply(struct tp_samples *samples, const struct tp_batch *batch);

/* Turns a batch of `raw_sample` rows into samples or totals, and tells `states` of them. */
TP_MUST_USE bool tp_samples_add(struct tp_samples *samples, struct tp_stacks *stacks,
                                struct tp_thread_states *states, const struct tp_batch *batch,
                                struct tp_error *err);

void tp_samples_deinit(struct tp_samples *samples);

#endif
