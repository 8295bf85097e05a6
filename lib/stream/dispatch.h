/* Hands one stream's batches to a stage. Under TP_ORDER_GLOBAL it holds state rows back until the
 * events reach their time, so that batches can stay large while handlers see one time order. */
#ifndef TP_STREAM_DISPATCH_H
#define TP_STREAM_DISPATCH_H

#include "stream/backlog.h"
#include "stream/decode.h"

/* Set the first two fields and zero the rest. */
struct tp_dispatcher {
    const struct tp_stage *stage;
    struct tp_stream *stream;

    struct tp_string_table strings;
    struct tp_backlog held[TP_KIND_COUNT];
    size_t held_count;
};

/* Decodes a batch record into `scratch`, and handles what is due. */
TP_MUST_USE bool tp_dispatch(struct tp_dispatcher *dispatcher, const struct tp_schema *schema,
                             const struct tp_record *record, struct tp_arena *scratch,
                             struct tp_error *err);

/* Handles the state rows that no event followed. */
TP_MUST_USE bool tp_dispatch_rest(struct tp_dispatcher *dispatcher, struct tp_error *err);

void tp_dispatcher_deinit(struct tp_dispatcher *dispatcher);

/* Prepares a zeroed stream for its stage, and releases it. */
void tp_stream_init(struct tp_stream *stream, const struct tp_stage *stage);
void tp_stream_deinit(struct tp_stream *stream);

#endif
