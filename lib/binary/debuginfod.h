/* Asks the servers in DEBUGINFOD_URLS for a file. libdebuginfod takes longer to load than most
 * tools take to run, so it is loaded at the first request, and only if that variable is set. */
#ifndef TP_BINARY_DEBUGINFOD_H
#define TP_BINARY_DEBUGINFOD_H

#include "binary/binary.h"

enum tp_served_file { TP_SERVED_EXECUTABLE, TP_SERVED_DEBUG_FILE };

/* Returns the copy in debuginfod's cache, which the caller closes, or NULL. */
struct tp_binary *tp_open_served(enum tp_served_file file, const char *build_id);

/* Returns why a request first failed, unless just because no server has the file; or NULL. */
const char *tp_debuginfod_failure(void);

void tp_debuginfod_release(void);

#endif
