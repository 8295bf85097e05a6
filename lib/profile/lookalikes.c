#include "profile/lookalikes.h"

#include "stream/decode.h"

static void keep_frame(struct tp_lookalikes *frames, const struct tp_batch *batch, size_t row)
{
    TP_EXTEND(&frames->distinct, frames->distinct.count + 1);
    batch->schema->keep(&TP_LAST(&frames->distinct), batch, row, &batch->stream->arena);
}

void tp_lookalikes_init(struct tp_lookalikes *frames, struct tp_stream *stream)
{
    struct tp_batch blank = {.stream = stream};

    *frames = (struct tp_lookalikes){0};
    tp_blank_batch(&blank, &tp_schemas[TP_KIND_FRAME]);
    keep_frame(frames, &blank, 0);
    TP_PUSH(&frames->places, 0);
}

void tp_lookalikes_deinit(struct tp_lookalikes *frames)
{
    free(frames->distinct.items);
    free(frames->places.items);
    tp_interner_deinit(&frames->looks);
}

/* Texts count as the same if they are one string of the stream. A frame that is shown by its
 * address, or has inlined functions, is like no other. */
static uint32_t look_of(struct tp_lookalikes *frames, const struct tp_frame *frame)
{
    bool stands_alone = frame->name[0] == '\0' || frame->inline_names.count > 0;
    const uintptr_t look[] = {
        (uintptr_t)frame->name,
        (uintptr_t)frame->signature,
        (uintptr_t)frame->file,
        frame->line,
        frame->mapping,
        frame->type,
        stands_alone ? frame->id : 0,
    };

    return tp_intern(&frames->looks, look, sizeof look);
}

void tp_lookalikes_add(struct tp_lookalikes *frames, const struct tp_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_frame frame = tp_frame_at(batch, row);
        uint32_t place = look_of(frames, &frame);

        if (place == frames->distinct.count)
            keep_frame(frames, batch, row);
        TP_PUSH(&frames->places, place);
    }
}
