/* Decompresses a whole ELF image: a kernel module, or MiniDebugInfo. */
#ifndef TP_BINARY_UNPACK_H
#define TP_BINARY_UNPACK_H

#include "base/buffer.h"
#include "base/cursor.h"

/* Appends to *plain what `packed` holds as xz, zstd or gzip. Fails if it is none of those or is
 * damaged, and sets *passed_limit as well if it is too large. */
bool tp_unpack(struct tp_cursor packed, struct tp_buffer *plain, const char **passed_limit);

#endif
