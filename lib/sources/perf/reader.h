/* The records of a perf.data file, in file order. */
#ifndef TP_SOURCES_PERF_READER_H
#define TP_SOURCES_PERF_READER_H

#include "sources/perf/container.h"

/* Gives `handler` each record, decompressed and joined, after container->recording has learnt from
 * it. It skips the payloads that follow a record, so read an AUXTRACE's from its `end_offset`.
 * Damage is counted in `losses`: only the handler and the limit on compression make this fail.
 *
 * Each call starts at the first record, so only a seekable source can be read twice. */
TP_MUST_USE bool tp_perf_read_records(struct tp_perf_container *container, struct tp_losses *losses,
                                      tp_perf_handler *handler, void *context,
                                      struct tp_error *err);

/* A quick pass over a whole recording in file mode, which may run in the middle of the one above.
 * Of a run of samples, `handler` may get just the earliest and latest times, in records with no
 * body. */
void tp_perf_survey_records(struct tp_perf_container *container, tp_perf_handler *handler,
                            void *context);

/* Reads the records that simpleperf keeps in a feature, and that precede all others. */
TP_MUST_USE bool tp_perf_read_initial_records(struct tp_perf_container *container,
                                              struct tp_losses *losses, tp_perf_handler *handler,
                                              void *context, struct tp_error *err);

/* Counts a record whose body is not what its type needs. */
void tp_perf_lose_record(struct tp_losses *losses, const struct tp_perf_record *record);

#endif
