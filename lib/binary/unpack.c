#include "binary/unpack.h"

#include <lzma.h>

#include "base/decompress.h"

#define XZ_MAGIC "\3757zXZ"
#define STEP (256 * TP_KIB)

bool tp_is_packed(struct tp_cursor bytes)
{
    return tp_next_is(&bytes, XZ_MAGIC) || tp_codec_of(bytes) != TP_CODEC_NONE;
}

static enum tp_unpacking unpack_xz(struct tp_cursor packed, size_t limit, struct tp_buffer *plain)
{
    lzma_stream stream = {.next_in = packed.next, .avail_in = packed.left};
    lzma_ret status = lzma_stream_decoder(&stream, limit, 0);

    while (status == LZMA_OK && plain->size <= limit) {
        stream.next_out = tp_buffer_extend(plain, STEP);
        stream.avail_out = STEP;
        status = lzma_code(&stream, LZMA_RUN);
        plain->size -= stream.avail_out;
    }
    lzma_end(&stream);
    if (plain->size > limit || status == LZMA_MEMLIMIT_ERROR)
        return TP_UNPACKING_PAST_LIMIT;
    return status == LZMA_STREAM_END ? TP_UNPACKED : TP_UNPACKING_FAILED;
}

static enum tp_unpacking unpack_other(struct tp_cursor packed, size_t limit,
                                      struct tp_buffer *plain)
{
    struct tp_decompressor *decompressor = tp_decompressor_create(tp_codec_of(packed));
    size_t produced;

    do {
        produced = tp_decompress(decompressor, &packed, tp_buffer_extend(plain, STEP), STEP);
        plain->size -= STEP - produced;
    } while (produced > 0 && plain->size <= limit);

    bool is_whole = tp_decompressor_is_complete(decompressor);

    tp_decompressor_destroy(decompressor);
    if (plain->size > limit)
        return TP_UNPACKING_PAST_LIMIT;
    return is_whole ? TP_UNPACKED : TP_UNPACKING_FAILED;
}

enum tp_unpacking tp_unpack(struct tp_cursor packed, size_t limit, struct tp_buffer *plain)
{
    enum tp_unpacking outcome = tp_next_is(&packed, XZ_MAGIC) ? unpack_xz(packed, limit, plain)
                                                              : unpack_other(packed, limit, plain);

    if (outcome != TP_UNPACKED) {
        tp_buffer_deinit(plain);
        *plain = (struct tp_buffer){0};
    }
    return outcome;
}
