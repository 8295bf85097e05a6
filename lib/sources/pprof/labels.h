/* Turns the labels of pprof samples into `thread` rows, one for each distinct set. */
#ifndef TP_SOURCES_PPROF_LABELS_H
#define TP_SOURCES_PPROF_LABELS_H

#include "sources/pprof/tables.h"
#include "stream/records.h"

/* Zeroed is empty. */
struct tp_pprof_labels {
    struct tp_interner sets; /* the id of a set is that of its row */
    TP_VEC(int64_t) key;
};

/* Returns the sample's thread, writing it if it is new, or 0 if the sample has no labels. */
uint32_t tp_pprof_thread_of(struct tp_pprof_labels *labels, const struct tp_pprof_tables *tables,
                            const Pprof__Sample *sample, struct tp_writer *out);

void tp_pprof_labels_deinit(struct tp_pprof_labels *labels);

#endif
