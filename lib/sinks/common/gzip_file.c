#define _GNU_SOURCE
#define ZLIB_CONST
#include "sinks/common/gzip_file.h"

#include <stdint.h>
#include <zlib.h>

#include "base/limits.h"
#include "base/memory.h"

enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 8 }; /* as deflateInit2() takes them */

struct gzip_file {
    z_stream deflater;
    FILE *file;
};

static void pack(struct gzip_file *gzip, const char *bytes, size_t size, int flush)
{
    uint8_t packed[16 * TP_KIB];

    gzip->deflater.next_in = (const uint8_t *)bytes;
    gzip->deflater.avail_in = (uInt)size;
    do {
        gzip->deflater.next_out = packed;
        gzip->deflater.avail_out = sizeof packed;
        deflate(&gzip->deflater, flush);
        fwrite(packed, 1, sizeof packed - gzip->deflater.avail_out, gzip->file);
    } while (gzip->deflater.avail_out == 0);
}

static ssize_t on_write(void *cookie, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += TP_MIB) /* zlib counts in 32 bits */
        pack(cookie, bytes + done, TP_MIN(size - done, TP_MIB), Z_NO_FLUSH);
    return (ssize_t)size;
}

static int on_close(void *cookie)
{
    struct gzip_file *gzip = cookie;

    pack(gzip, "", 0, Z_FINISH);
    deflateEnd(&gzip->deflater);
    free(gzip);
    return 0;
}

FILE *tp_gzip_into(FILE *file, int level)
{
    struct gzip_file *gzip = TP_NEW(struct gzip_file);

    gzip->file = file;
    if (deflateInit2(&gzip->deflater, level, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        tp_out_of_memory();

    FILE *opened =
        fopencookie(gzip, "w", (cookie_io_functions_t){.write = on_write, .close = on_close});

    if (opened == NULL)
        tp_out_of_memory();
    return opened;
}
