/* Streaming gzip, zlib and zstd decompression behind one interface. */
#ifndef TP_BASE_DECOMPRESS_H
#define TP_BASE_DECOMPRESS_H

#include "base/cursor.h"
#include "base/limits.h"

enum tp_codec {
    TP_CODEC_NONE,
    TP_CODEC_DEFLATE, /* in a gzip or zlib wrapper */
    TP_CODEC_ZSTD,
};

enum { TP_CODEC_MAGIC_SIZE = 4 };

/* Recognises a gzip or zstd file by its first TP_CODEC_MAGIC_SIZE bytes. */
enum tp_codec tp_codec_of(struct tp_cursor start);

struct tp_decompressor *tp_decompressor_create(enum tp_codec codec);
void tp_decompressor_destroy(struct tp_decompressor *decompressor);

/* Moves *input on and returns the number of bytes put in `output`. Several members or frames may
 * follow one another. Returns 0 only when it needs more input or has met damage. */
size_t tp_decompress(struct tp_decompressor *decompressor, struct tp_cursor *input, void *output,
                     size_t capacity);

/* Returns zlib's or zstd's error message, or NULL. */
const char *tp_decompressor_damage(const struct tp_decompressor *decompressor);

/* Tells whether the input so far ends with a complete member or frame. */
bool tp_decompressor_is_complete(const struct tp_decompressor *decompressor);

/* Tells whether any member or frame was complete, whatever came after it. */
bool tp_decompressor_was_complete(const struct tp_decompressor *decompressor);

/* Checks the limit on compression. Give it the sizes so far, summed over the whole input. */
static inline bool tp_is_past_ratio(uint64_t packed, uint64_t unpacked)
{
    return unpacked > TP_MAX_BYTES_AT_ANY_RATIO && unpacked / TP_MAX_UNPACKING_RATIO > packed;
}

#endif
