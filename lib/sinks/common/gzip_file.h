/* Writing gzip through stdio. */
#ifndef TP_SINKS_COMMON_GZIP_FILE_H
#define TP_SINKS_COMMON_GZIP_FILE_H

#include <stdio.h>

/* Returns a file whose bytes go to `file`, compressed at one of zlib's levels. fclose() ends the
 * gzip data and leaves `file` open. A failed write shows on `file`. */
FILE *tp_gzip_into(FILE *file, int level);

#endif
