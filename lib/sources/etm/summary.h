/* Reports how much of each binary's trace was decoded, and how much was lost. */
#ifndef TP_SOURCES_ETM_SUMMARY_H
#define TP_SOURCES_ETM_SUMMARY_H

#include "sources/etm/code.h"

/* Writes the `etm_summary` rows, and counts what was lost, naming the binaries that were missing.
 * Appends the same as a table to `table`. This reorders the
 * binaries, so `code` can only be freed afterwards. */
void tp_etm_summarise(struct tp_etm_code *code, struct tp_buffer *table);

#endif
