/* Counts what a perf.data file holds that is not read: whole records, and parts of samples. */
#ifndef TP_SOURCES_PERF_UNREAD_H
#define TP_SOURCES_PERF_UNREAD_H

#include "sources/common/tally.h"
#include "sources/perf/attr.h"

/* Zeroed is empty. */
struct tp_perf_unread {
    struct tp_tally records;
    uint64_t with_branches; /* both are counts of samples */
    uint64_t with_memory_access;
};

/* Counts the parts of a sample that are skipped. */
void tp_perf_count_unread_parts(struct tp_perf_unread *unread, const struct tp_perf_attr *attr);

/* Takes the type of a record that no handler wanted. Those that only describe the file, or that the
 * container has read, are not counted. */
void tp_perf_count_unread(struct tp_perf_unread *unread, uint32_t type);

void tp_perf_note_unread(const struct tp_perf_unread *unread, struct tp_losses *losses);
void tp_perf_unread_deinit(struct tp_perf_unread *unread);

#endif
