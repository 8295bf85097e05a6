/* The text in which the kernel's trace events are printed, by ftrace and by perf script alike.
 *
 * Scheduler events have two formats, the kernel's and that of libtraceevent's plugin:
 *
 *   prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b next_pid=2 next_prio=120
 *   a:1 [120] S ==> b:2 [120]
 *
 *   comm=b pid=2 prio=120 target_cpu=000
 *   b:2 [120] CPU:000 */
#ifndef TP_SOURCES_COMMON_TRACE_TEXT_H
#define TP_SOURCES_COMMON_TRACE_TEXT_H

#include "sources/common/sched.h"

static inline bool tp_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool tp_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline size_t tp_count_blanks(const char *text)
{
    size_t count = 0;

    while (tp_is_blank(text[count]))
        count++;
    return count;
}

/* These read a number at the start of `text` and return its length, or 0 if none fits. */
size_t tp_scan_decimal(const char *text, int64_t *value);
size_t tp_scan_id(const char *text, int32_t *id); /* it may be negative */
size_t tp_scan_seconds(const char *text, int64_t *nanoseconds);

/* Reads the number after the last `key`, such as " pid=". An earlier one may be part of a name. */
bool tp_field_number(const char *payload, const char *key, int64_t *value);

/* The same for an id. It also ends the payload at the key, which terminates a name before it. */
bool tp_cut_field_id(char *payload, const char *key, int32_t *id);

/* These fill in what the payload says, with names that point into it. They overwrite it. */
bool tp_parse_switch(char *payload, struct tp_switch *event);
bool tp_parse_wake(char *payload, struct tp_wake *event);

#endif
