/* Decompresses something whole: a kernel module, MiniDebugInfo or a debug section. */
#ifndef TP_BINARY_UNPACK_H
#define TP_BINARY_UNPACK_H

#include "base/buffer.h"
#include "base/cursor.h"

enum tp_unpacking { TP_UNPACKED, TP_UNPACKING_FAILED, TP_UNPACKING_PAST_LIMIT };

/* Tells whether the bytes start as xz, zstd or gzip does. */
bool tp_is_packed(struct tp_cursor bytes);

/* Fills *plain, which must be empty, with at most `limit` bytes. It stays empty on failure. */
enum tp_unpacking tp_unpack(struct tp_cursor packed, size_t limit, struct tp_buffer *plain);

#endif
