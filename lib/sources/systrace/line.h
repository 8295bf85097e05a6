/* One event of ftrace's text. TGID and FLAGS are optional:
 *
 *   TASK-TID  (TGID)  [CPU]  FLAGS  SECONDS: EVENT: PAYLOAD
 *
 * TASK can hold anything, so the line is read outwards from the CPU's number. */
#ifndef TP_SOURCES_SYSTRACE_LINE_H
#define TP_SOURCES_SYSTRACE_LINE_H

#include "base/cursor.h"

/* It points into its line. */
struct tp_ftrace_line {
    struct tp_cursor task;
    int32_t tid;
    int32_t pid; /* 0 if unknown */
    int32_t cpu;
    int64_t time;
    size_t event; /* the offset of EVENT */
};

TP_MUST_USE bool tp_parse_ftrace_line(const char *text, struct tp_ftrace_line *line);

#endif
