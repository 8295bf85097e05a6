/* Writes gzip through stdio, with fopencookie(). The plain text would otherwise wait in memory, and
 * for the Firefox Profiler that is 29 bytes for each sample (5.0 MB for 172,410 of node's). */
#ifndef TP_SINKS_COMMON_GZIP_FILE_H
#define TP_SINKS_COMMON_GZIP_FILE_H

#include <stdio.h>

/* Returns a file whose bytes go to `file`, compressed at one of zlib's levels. fclose() ends the
 * gzip data and leaves `file` open. A failed write shows on `file`. */
FILE *tp_gzip_into(FILE *file, int level);

#endif
