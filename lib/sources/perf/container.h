/* The container of a perf.data file: its header, attrs and features, and where its records
 * are. */
#ifndef TP_SOURCES_PERF_CONTAINER_H
#define TP_SOURCES_PERF_CONTAINER_H

#include "base/source.h"
#include "sources/perf/recording.h"

struct tp_perf_container {
    struct tp_source *source;
    struct tp_perf_recording recording;
    bool is_pipe;
    uint64_t data_start;
    uint64_t data_end; /* UINT64_MAX if the records go on to the end of the input */

    bool has_branch_lists;
    uint64_t initial_start; /* where TP_PERF_FEATURE_INITIAL_RECORDS lies; 0 if it is absent */
    uint64_t initial_end;
};

/* Fills in a zeroed container, which needs tp_perf_close() even after a failure. Unless the input
 * is in pipe mode, this makes the source seekable. The caller has checked the format's magic. */
TP_MUST_USE bool tp_perf_open(struct tp_perf_container *container, struct tp_source *source,
                              struct tp_losses *losses, struct tp_error *err);
void tp_perf_close(struct tp_perf_container *container);

/* Peeks at a file's attrs. Returns true unless they show that no sample has registers or a stack.
 */
bool tp_perf_may_need_unwinding(struct tp_source *source);

/* In place of tp_perf_open(), for one look at the types of the first records. It neither seeks nor
 * copies, so a file's attrs and features stay unread. Returns false if no record is in reach. */
TP_MUST_USE bool tp_perf_skip_to_records(struct tp_perf_container *container,
                                         struct tp_source *source);

#endif
