/* How many rows a table has. */
#ifndef TP_SINKS_REPORT_TOP_H
#define TP_SINKS_REPORT_TOP_H

#include "cli/options.h"

extern const struct tp_option tp_top_options[]; /* --top */

/* The most rows that a table may have. By default only text is cut short. */
size_t tp_top_rows(bool is_text);

#endif
