/* Asks the servers in DEBUGINFOD_URLS for a file. libdebuginfod takes longer to load than most
 * tools take to run, so it is loaded at the first request, and only if that variable is set. */
#ifndef TP_BINARY_DEBUGINFOD_H
#define TP_BINARY_DEBUGINFOD_H

#include "binary/binary.h"

enum tp_served_file { TP_SERVED_EXECUTABLE, TP_SERVED_DEBUG_FILE };

/* Zeroed has made no request yet. */
struct tp_debuginfod {
    void *library;
    struct debuginfod_client *client;
    unsigned probes;
    char *failure; /* why a request first failed, unless no server has the file; or NULL */
};

/* Returns the copy in debuginfod's cache, which the caller closes, or NULL. */
struct tp_binary *tp_open_served(struct tp_debuginfod *servers, enum tp_served_file file,
                                 const char *build_id);

void tp_debuginfod_deinit(struct tp_debuginfod *servers);

#endif
