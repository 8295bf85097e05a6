/* The first line of a sample. perf script's -F can leave out any part, but not change the order:
 *
 *   COMM  PID/TID  [CPU]  MODE  DATE  TIME:  PERIOD  EVENT:  PAYLOAD  ADDRESS SYMBOL (BINARY)
 *
 * COMM can hold anything, so the line is read outwards from the time, or else from the event. With
 * a call chain, the addresses follow on lines of their own. */
#ifndef TP_SOURCES_PERF_SCRIPT_HEADER_H
#define TP_SOURCES_PERF_SCRIPT_HEADER_H

#include "base/cursor.h"

/* It points into its line. */
struct tp_script_header {
    struct tp_cursor task; /* COMM and the ids */
    int32_t cpu;           /* -1 if it is not printed */
    bool has_time;
    bool has_period;
    int64_t time;
    int64_t period;
    struct tp_cursor event; /* empty if it is not printed */
    size_t rest;            /* the offset of what follows, which starts with its blanks */
};

/* This never fails: any line could be a header that has only COMM. */
struct tp_script_header tp_parse_script_header(const char *line);

/* Tells whether the line is certainly a sample, even if no call chain follows. */
bool tp_is_sample_header(const struct tp_script_header *header, const char *line);

/* Returns the ADDRESS in what follows a header's event, or NULL. */
const char *tp_find_script_address(const char *rest);

/* Reads an address that a blank or the end follows. Returns its length, or 0. */
size_t tp_scan_script_address(const char *text, uint64_t *address);

#endif
