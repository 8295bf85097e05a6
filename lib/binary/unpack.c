#include "binary/unpack.h"

#include <lzma.h>

#include "base/decompress.h"

#define LIMIT TP_MAX_MINI_DEBUG_INFO_BYTES
#define STEP (256 * TP_KIB)

static lzma_ret unpack_xz(struct tp_cursor packed, struct tp_buffer *plain)
{
    lzma_stream stream = {.next_in = packed.next, .avail_in = packed.left};
    lzma_ret status = lzma_stream_decoder(&stream, LIMIT, 0);

    while (status == LZMA_OK && plain->size <= LIMIT) {
        stream.next_out = tp_buffer_extend(plain, STEP);
        stream.avail_out = STEP;
        status = lzma_code(&stream, LZMA_RUN);
        plain->size -= stream.avail_out;
    }
    lzma_end(&stream);
    return status;
}

static bool unpack_other(struct tp_cursor packed, struct tp_buffer *plain)
{
    struct tp_decompressor *decompressor = tp_decompressor_create(tp_codec_of(packed));
    size_t produced;

    do {
        produced = tp_decompress(decompressor, &packed, tp_buffer_extend(plain, STEP), STEP);
        plain->size -= STEP - produced;
    } while (produced > 0 && plain->size <= LIMIT);

    bool is_whole = tp_decompressor_is_complete(decompressor);

    tp_decompressor_destroy(decompressor);
    return is_whole;
}

bool tp_unpack(struct tp_cursor packed, struct tp_buffer *plain, const char **passed_limit)
{
    lzma_ret xz = tp_next_is(&packed, "\3757zXZ") ? unpack_xz(packed, plain) : LZMA_FORMAT_ERROR;
    bool is_whole = xz == LZMA_STREAM_END ||
                    (tp_codec_of(packed) != TP_CODEC_NONE && unpack_other(packed, plain));

    if (plain->size > LIMIT || xz == LZMA_MEMLIMIT_ERROR)
        *passed_limit = TP_MINI_DEBUG_INFO_TEXT;
    return is_whole && plain->size <= LIMIT;
}
