/* A stream's frames, as a profile sees them. The many that differ only in their address within a
 * named function are kept once. */
#ifndef TP_PROFILE_LOOKALIKES_H
#define TP_PROFILE_LOOKALIKES_H

#include "stream/records.h"

struct tp_lookalikes {
    TP_VEC(struct tp_frame) distinct; /* the first of each look, after a blank one */
    TP_VEC(uint32_t) places;          /* by frame id: an index in `distinct` */
    struct tp_interner looks;
};

void tp_lookalikes_init(struct tp_lookalikes *frames, struct tp_stream *stream);
void tp_lookalikes_deinit(struct tp_lookalikes *frames);

/* Takes in a batch of `frame` rows. */
void tp_lookalikes_add(struct tp_lookalikes *frames, const struct tp_batch *batch);

/* Returns the first frame that looks like this one. Id 0 gives a blank row. */
static inline const struct tp_frame *tp_lookalike_of(const struct tp_lookalikes *frames,
                                                     uint32_t id)
{
    return &frames->distinct.items[frames->places.items[id]];
}

#endif
