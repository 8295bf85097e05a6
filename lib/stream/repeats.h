/* Most of a copied stack is the same as in its thread's previous sample. So a column of bytes can
 * travel as its own bytes, and repeats of what came earlier in the batch. Readers get whole rows,
 * and no batch depends on another, so any stage may drop or reorder them. */
#ifndef TP_STREAM_REPEATS_H
#define TP_STREAM_REPEATS_H

#include "base/buffer.h"
#include "stream/batch.h"

/* Where a row's bytes were copied from: an address, and a number that tells threads apart. */
struct tp_origin {
    size_t row;
    uint64_t thread;
    uint64_t address;
};

struct tp_origins {
    TP_VEC(struct tp_origin) rows; /* in order, though some may be left out */
};

/* Zeroed is empty. The owner releases the buffer. */
struct tp_repeats {
    struct tp_buffer repeats; /* as docs/stream-format.md describes them */
    size_t own_size;          /* of the bytes that are in no repeat */
};

/* Describes `bytes`, which are rows of these `lengths`, one after another. It compares what was
 * copied from the same addresses, so wrong origins only cost room. Returns false if nothing
 * repeats. */
bool tp_find_repeats(struct tp_repeats *found, struct tp_bytes bytes, const uint64_t *lengths,
                     const struct tp_origins *origins);

void tp_append_own_bytes(struct tp_buffer *buffer, const struct tp_repeats *found,
                         struct tp_bytes bytes);

/* Writes the whole column. Returns false unless the parts make exactly `size` bytes. */
TP_MUST_USE bool tp_restore_repeats(struct tp_cursor own_bytes, struct tp_cursor repeats,
                                    uint8_t *bytes, size_t size);

#endif
