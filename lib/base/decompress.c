#include "base/decompress.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/memory.h"

enum { DETECT_GZIP_OR_ZLIB = 32 };

struct tp_decompressor {
    ZSTD_DCtx *zstd; /* NULL when zlib does the work */
    z_stream zlib;
    const char *damage;
    bool complete;
    bool was_complete;
};

enum tp_codec tp_codec_of(struct tp_cursor start)
{
    if (tp_next_is(&start, "\x1f\x8b"))
        return TP_CODEC_DEFLATE;

    uint32_t magic = tp_u32(&start);
    bool skippable_frame = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    return magic == ZSTD_MAGICNUMBER || skippable_frame ? TP_CODEC_ZSTD : TP_CODEC_NONE;
}

struct tp_decompressor *tp_decompressor_create(enum tp_codec codec)
{
    struct tp_decompressor *decompressor = TP_NEW(struct tp_decompressor);

    if (codec == TP_CODEC_ZSTD) {
        decompressor->zstd = ZSTD_createDCtx();
        if (decompressor->zstd == NULL)
            tp_out_of_memory();
        ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax, TP_MAX_ZSTD_WINDOW_BITS);
    } else if (inflateInit2(&decompressor->zlib, MAX_WBITS + DETECT_GZIP_OR_ZLIB) != Z_OK) {
        tp_out_of_memory();
    }
    return decompressor;
}

void tp_decompressor_destroy(struct tp_decompressor *decompressor)
{
    if (decompressor == NULL)
        return;
    if (decompressor->zstd != NULL)
        ZSTD_freeDCtx(decompressor->zstd);
    else
        inflateEnd(&decompressor->zlib);
    free(decompressor);
}

static size_t step_zlib(struct tp_decompressor *decompressor, struct tp_cursor *input, void *output,
                        size_t capacity)
{
    z_stream *zlib = &decompressor->zlib;

    if (decompressor->complete) {
        /* Like gzip, take zeros after a member as padding. */
        while (input->left > 0 && input->next[0] == 0)
            tp_skip(input, 1);
        if (input->left == 0)
            return 0;
        inflateReset(zlib);
    }
    zlib->next_in = input->next;
    zlib->avail_in = (uInt)TP_MIN(input->left, UINT_MAX);
    zlib->next_out = output;
    zlib->avail_out = (uInt)TP_MIN(capacity, UINT_MAX);

    int status = inflate(zlib, Z_NO_FLUSH);

    tp_skip(input, (size_t)(zlib->next_in - input->next));
    decompressor->complete = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        decompressor->damage = zlib->msg != NULL ? zlib->msg : zError(status);
    return (size_t)(zlib->next_out - (Bytef *)output);
}

static void run_zstd(struct tp_decompressor *decompressor, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
    size_t status = ZSTD_decompressStream(decompressor->zstd, out, in);

    decompressor->complete = status == 0;
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
        decompressor->damage = "or its zstd window is over the limit of 128 MiB";
    else if (ZSTD_isError(status))
        decompressor->damage = ZSTD_getErrorName(status);
}

/* When zstd fails on damaged data, it does not report what that call had already written. So each
 * block takes two calls: one with no output space decodes it, and one with no input copies it out.
 */
static size_t step_zstd(struct tp_decompressor *decompressor, struct tp_cursor *input, void *output,
                        size_t capacity)
{
    ZSTD_inBuffer in = {.src = input->next, .size = input->left};
    ZSTD_outBuffer out = {.dst = output, .size = capacity};

    if (input->left > 0)
        run_zstd(decompressor, &in, &(ZSTD_outBuffer){.dst = output});
    tp_skip(input, in.pos);
    if (!decompressor->complete && decompressor->damage == NULL)
        run_zstd(decompressor, &(ZSTD_inBuffer){.src = input->next}, &out);
    return out.pos;
}

size_t tp_decompress(struct tp_decompressor *decompressor, struct tp_cursor *input, void *output,
                     size_t capacity)
{
    while (decompressor->damage == NULL) {
        size_t produced = decompressor->zstd != NULL
                              ? step_zstd(decompressor, input, output, capacity)
                              : step_zlib(decompressor, input, output, capacity);

        decompressor->was_complete |= decompressor->complete;
        if (produced > 0 || input->left == 0)
            return produced;
    }
    return 0;
}

const char *tp_decompressor_damage(const struct tp_decompressor *decompressor)
{
    return decompressor->damage;
}

bool tp_decompressor_was_complete(const struct tp_decompressor *decompressor)
{
    return decompressor->was_complete;
}

bool tp_decompressor_is_complete(const struct tp_decompressor *decompressor)
{
    return decompressor->complete;
}
