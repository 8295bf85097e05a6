/* The first line of a sample. perf script's -F can leave out any part, but not change the order:
 *
 *   COMM  PID/TID  [CPU]  MODE  DATE  TIME:  PERIOD  EVENT:  PAYLOAD  ADDRESS SYMBOL (BINARY)
 *
 * COMM can hold anything, so the line is read outwards from the time, or else from the event. With
 * a call chain, the addresses follow on lines of their own. */
#ifndef TP_SOURCES_PERF_SCRIPT_HEADING_H
#define TP_SOURCES_PERF_SCRIPT_HEADING_H

#include "base/cursor.h"

/* It points into its line. */
struct tp_script_heading {
    struct tp_cursor task; /* COMM and the ids */
    int32_t cpu;           /* -1 if it is not printed */
    bool has_time;
    bool has_period;
    int64_t time;
    int64_t period;
    struct tp_cursor event; /* empty if it is not printed */
    size_t rest;            /* the offset of what follows, which starts with its blanks */
};

/* Any line can be a heading, if only of a name. */
struct tp_script_heading tp_parse_script_heading(const char *line);

/* Tells whether the line is plainly a sample, even if no call chain follows. */
bool tp_heading_stands_alone(const struct tp_script_heading *heading, const char *line);

/* Returns the ADDRESS in what follows a heading's event, or NULL. */
const char *tp_find_script_address(const char *rest);

/* Reads an address that a blank or the end follows. Returns its length, or 0. */
size_t tp_scan_script_address(const char *text, uint64_t *address);

#endif
