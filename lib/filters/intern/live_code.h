/* What frames need to know of JIT code, from its `jit_code` row until its `jit_release`. */
#ifndef TP_FILTERS_INTERN_LIVE_CODE_H
#define TP_FILTERS_INTERN_LIVE_CODE_H

#include "base/map.h"
#include "stream/records.h"

struct tp_code_line {
    uint32_t offset; /* where the line starts in the code */
    uint32_t number;
};

/* Its strings are the stream's. */
struct tp_live_code {
    uint64_t start; /* its first address now */
    const char *name;
    const char *tier;
    const char *file;
    uint32_t first_line;
    uint32_t line_count;
    struct tp_code_line lines[];
};

/* Zeroed is empty. */
struct tp_live_codes {
    struct tp_map by_id; /* to the address of a tp_live_code */
};

/* Applies a batch of `jit_code`, `jit_move` or `jit_release` rows. */
void tp_live_codes_apply(struct tp_live_codes *codes, const struct tp_batch *batch);

/* Returns NULL for id 0, and for code that was released. */
const struct tp_live_code *tp_live_code_of(const struct tp_live_codes *codes, uint32_t id);

uint32_t tp_code_line_at(const struct tp_live_code *code, uint64_t address);

void tp_live_codes_deinit(struct tp_live_codes *codes);

#endif
