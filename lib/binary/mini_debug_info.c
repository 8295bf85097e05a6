#include "binary/mini_debug_info.h"

#include "base/limits.h"
#include "binary/unpack.h"

struct tp_binary *tp_open_mini_debug_info(struct tp_binary *binary)
{
    struct tp_cursor packed = tp_binary_section_bytes(binary, ".gnu_debugdata");
    struct tp_buffer image = {0};

    if (!tp_is_packed(packed))
        return NULL;

    enum tp_unpacking outcome = tp_unpack(packed, TP_MAX_MINI_DEBUG_INFO_BYTES, &image);

    if (outcome == TP_UNPACKING_PAST_LIMIT)
        binary->passed_limit = TP_MINI_DEBUG_INFO_TEXT;
    return outcome == TP_UNPACKED ? tp_binary_adopt(binary->path, image.bytes, image.size) : NULL;
}
