/* Reads ftrace events. A `print` event may hold an atrace marker.
 *
 * Scheduler events are read for the names of threads, which nothing else may record, and for their
 * exits. Any event shows that the recording was still going on. */
#ifndef TP_SOURCES_PERFETTO_FTRACE_H
#define TP_SOURCES_PERFETTO_FTRACE_H

#include "base/protobuf.h"
#include "sources/common/kit.h"
#include "sources/perfetto/timeline.h"

/* Set the two pointers and zero the rest. */
struct tp_perfetto_ftrace {
    struct tp_kit *kit;
    struct tp_perfetto_timeline *timeline;
    struct tp_map last_times; /* by processor: the timestamp of its latest event */
    struct tp_map running;    /* by processor: the tid that compact switches last brought in */
};

/* Reads an encoded FtraceEventBundle, using `arena` for scratch. */
void tp_perfetto_read_ftrace(struct tp_perfetto_ftrace *ftrace, struct tp_cursor bundle,
                             bool follows_loss, struct tp_arena *arena);
void tp_perfetto_ftrace_deinit(struct tp_perfetto_ftrace *ftrace);

#endif
