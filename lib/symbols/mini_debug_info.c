#include "symbols/mini_debug_info.h"

#include <lzma.h>

#include "base/buffer.h"
#include "base/limits.h"

struct tp_binary *tp_open_mini_debug_info(struct tp_binary *binary)
{
    const size_t step = 256 * TP_KIB;
    struct tp_cursor packed = tp_binary_section_bytes(binary, ".gnu_debugdata");
    lzma_stream stream = {.next_in = packed.next, .avail_in = packed.left};
    struct tp_buffer image = {0};

    if (packed.left == 0)
        return NULL;

    lzma_ret status = lzma_stream_decoder(&stream, TP_MAX_MINI_DEBUG_INFO_BYTES, 0);

    while (status == LZMA_OK && image.size < TP_MAX_MINI_DEBUG_INFO_BYTES) {
        stream.next_out = tp_buffer_extend(&image, step);
        stream.avail_out = step;
        status = lzma_code(&stream, LZMA_RUN);
        image.size -= stream.avail_out;
    }
    lzma_end(&stream);
    if (status == LZMA_STREAM_END)
        return tp_binary_adopt(binary->path, image.bytes, image.size);
    if (status == LZMA_OK || status == LZMA_MEMLIMIT_ERROR)
        binary->passed_limit = TP_MINI_DEBUG_INFO_TEXT;
    tp_buffer_deinit(&image);
    return NULL;
}
