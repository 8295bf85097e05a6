/* Counts the ftrace events that are not read, by kind. */
#ifndef TP_SOURCES_PERFETTO_FTRACE_CENSUS_H
#define TP_SOURCES_PERFETTO_FTRACE_CENSUS_H

#include "base/protobuf.h"
#include "sources/common/tally.h"

/* Events with a higher field number are counted together. */
enum { TP_PERFETTO_FTRACE_KINDS = 1024 };

/* Zeroed is empty. */
struct tp_perfetto_ftrace_census {
    uint64_t counts[TP_PERFETTO_FTRACE_KINDS + 1]; /* by field number */
    struct tp_tally named;                         /* the events that carry their own name */
};

/* `payload` is the field of FtraceEvent that holds the event proper. */
void tp_perfetto_count_unread_event(struct tp_perfetto_ftrace_census *census,
                                    const struct tp_proto_field *payload);

/* Counts one note that lists them all. */
void tp_perfetto_note_unread_events(struct tp_perfetto_ftrace_census *census,
                                    struct tp_losses *losses);
void tp_perfetto_ftrace_census_deinit(struct tp_perfetto_ftrace_census *census);

#endif
