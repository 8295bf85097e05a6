/* The bytes of a hardware trace.
 *
 * Each ring buffer, a processor's or a thread's, is one endless stream. An AUXTRACE record stores a
 * slice of it, padded to 8 bytes: u64 size, position in the stream, reference; u32 index, tid, cpu
 * (-1 for a thread's buffer), padding. simpleperf -z makes each payload a zstd frame.
 *
 * The AUX records that say what the bytes mean usually come first, so the slices are indexed in a
 * pass of their own. Compressed ones are unpacked into an unlinked file on the way. */
#ifndef TP_SOURCES_PERF_AUX_H
#define TP_SOURCES_PERF_AUX_H

#include <stdio.h>

#include "sources/perf/container.h"

struct tp_perf_slice {
    uint64_t buffer;
    uint64_t start; /* in the stream */
    uint64_t end;
    uint64_t offset; /* in the input, or in the file of unpacked slices */
    bool is_unpacked;
};

/* Set `container`, whose source is seekable, and zero the rest. */
struct tp_perf_aux {
    struct tp_perf_container *container;
    TP_VEC(struct tp_perf_slice) slices;
    bool is_per_thread;

    FILE *unpacked;
    uint64_t unpacked_size;
    struct tp_buffer piece;
};

/* Takes an AUXTRACE record. Only the scratch file and the limit on compression make it fail. */
TP_MUST_USE bool tp_perf_aux_add(struct tp_perf_aux *aux, const struct tp_perf_record *record,
                                 struct tp_losses *losses, struct tp_error *err);

/* Call it after the last AUXTRACE. Returns the number of stored bytes that cannot be padding. */
uint64_t tp_perf_aux_finish(struct tp_perf_aux *aux);

/* The buffer that an AUX record speaks of. */
uint64_t tp_perf_aux_buffer(const struct tp_perf_aux *aux, const struct tp_perf_record *record);

/* Returns the slice that holds `position`, or else the buffer's next one, or NULL. */
const struct tp_perf_slice *tp_perf_aux_find(const struct tp_perf_aux *aux, uint64_t buffer,
                                             uint64_t position);

/* Reads some of a slice's bytes from `position` up to `end`. They are good until the next call. */
TP_MUST_USE bool tp_perf_aux_read(struct tp_perf_aux *aux, const struct tp_perf_slice *slice,
                                  uint64_t position, uint64_t end, struct tp_cursor *bytes,
                                  struct tp_error *err);

void tp_perf_aux_deinit(struct tp_perf_aux *aux);

#endif
