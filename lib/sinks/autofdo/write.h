/* The two output formats. Addresses are hex, and counts decimal.
 *
 *   AutoFDO   the number of ranges, and for each FIRST-LAST:COUNT
 *             the number of sampled addresses, and for each ADDRESS:COUNT
 *             the number of branches, and for each FROM->TO:COUNT
 *             comments with the build id and the path, and an empty line
 *   BOLT      F FIRST LAST COUNT for each range, then B FROM TO COUNT MISPREDICTIONS for each
 *             branch. perf2bolt 16 rejects comments. */
#ifndef TP_SINKS_AUTOFDO_WRITE_H
#define TP_SINKS_AUTOFDO_WRITE_H

#include <stdio.h>

#include "sinks/autofdo/export.h"

void tp_fdo_write(const struct tp_fdo_binary *binary, enum tp_fdo_format format, FILE *file);

/* Writes a file for each binary of finished counts, making the folder if need be. */
TP_MUST_USE bool tp_fdo_write_folder(const struct tp_fdo_counts *counts, enum tp_fdo_format format,
                                     const char *folder, struct tp_error *err);

#endif
