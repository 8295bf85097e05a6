/* Reads the markers that Android's atrace writes into the kernel's trace buffer:
 *
 *   B|PID|NAME                  begin, on the thread that wrote it
 *   E, or E|PID                 end of the thread's innermost slice
 *   I|PID|NAME                  instant, on the thread
 *   S|PID|NAME|COOKIE           begin of an asynchronous slice; F ends it
 *   G|PID|TRACK|NAME|COOKIE     the same, on a named track; H|PID|TRACK|COOKIE ends it
 *   N|PID|TRACK|NAME            instant, on a named track
 *   C|PID|NAME|VALUE            a counter of the process */
#ifndef TP_SOURCES_COMMON_ATRACE_H
#define TP_SOURCES_COMMON_ATRACE_H

#include "sources/common/kit.h"

/* Adds the marker's slice or counter, or counts it as malformed. Returns false if the text is not a
 * marker, since anything can be written to the buffer. Overwrites `text`. */
bool tp_read_atrace_marker(struct tp_kit *kit, struct tp_time time, int32_t tid, char *text);

#endif
