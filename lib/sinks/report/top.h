/* How many rows a table has. */
#ifndef TP_SINKS_REPORT_TOP_H
#define TP_SINKS_REPORT_TOP_H

#include "cli/options.h"

#define TP_TOP_UNSET UINT64_MAX

extern const struct tp_option tp_top_options[]; /* --top, into a uint64_t */

/* The most rows that a table may have. By default only text is cut short. */
size_t tp_top_rows(uint64_t top, bool is_text);

#endif
