/* The account of decoded and lost trace, by binary. */
#ifndef TP_SOURCES_ETM_SUMMARY_H
#define TP_SOURCES_ETM_SUMMARY_H

#include "sources/etm/code.h"

/* Writes the `etm_summary` rows, and counts what was lost, naming the binaries that were missing.
 * Appends the same as a table to `table`, unless that is NULL. It is the last use of `code`. */
void tp_etm_summarise(struct tp_etm_code *code, struct tp_buffer *table);

#endif
