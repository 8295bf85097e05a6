/* Reads the slices that Android's atrace writes into the kernel's trace buffer.
 *
 * Each is the text of a `print` event of the thread that wrote it:
 *
 *   B|PID|NAME                  begin, on the thread
 *   E, or E|PID                 end of the thread's innermost slice
 *   I|PID|NAME                  instant, on the thread
 *   S|PID|NAME|COOKIE           begin of an asynchronous slice; F ends it
 *   G|PID|TRACK|NAME|COOKIE     the same, on a named track; H|PID|TRACK|COOKIE ends it
 *   N|PID|TRACK|NAME            instant, on a named track
 *
 * Scheduler events are read for the names of threads, which nothing else may record, and for their
 * exits. Any event shows that the recording was still going on. */
#ifndef TP_SOURCES_PERFETTO_FTRACE_H
#define TP_SOURCES_PERFETTO_FTRACE_H

#include "base/protobuf.h"
#include "sources/perfetto/slices.h"

/* Set `slices` and zero the rest. */
struct tp_perfetto_ftrace {
    struct tp_perfetto_slices *slices;
    struct tp_map last_times; /* by processor: the timestamp of its latest event */
    struct tp_map running;    /* by processor: the tid that compact switches last brought in */
};

/* Reads an encoded FtraceEventBundle, using `arena` for scratch. */
void tp_perfetto_read_ftrace(struct tp_perfetto_ftrace *ftrace, struct tp_cursor bundle,
                             bool follows_loss, struct tp_arena *arena);
void tp_perfetto_ftrace_deinit(struct tp_perfetto_ftrace *ftrace);

#endif
