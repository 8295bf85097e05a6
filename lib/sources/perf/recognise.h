/* Tells the kinds of perf.data apart. perf's descriptor cannot, because every tool would then link
 * perf's reader. */
#ifndef TP_SOURCES_PERF_RECOGNISE_H
#define TP_SOURCES_PERF_RECOGNISE_H

#include "catalog/catalog.h"

/* Returns the format whose pipeline suits a perf.data file. It consumes the source, but only as far
 * as the recorder's opening records. */
const struct tp_format *tp_perf_variant(struct tp_source *source);

#endif
