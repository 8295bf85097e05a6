/* Counts the records of a perf.data file that hold something which is not read. */
#ifndef TP_SOURCES_PERF_UNREAD_H
#define TP_SOURCES_PERF_UNREAD_H

#include "sources/common/tally.h"

/* Takes the type of a record that no handler wanted. Those that only describe the file, or that the
 * container has read, are not counted. */
void tp_perf_count_unread(struct tp_tally *unread, uint32_t type);

/* Counts one note that lists them all. */
void tp_perf_note_unread(const struct tp_tally *unread, struct tp_losses *losses);

#endif
