/* A sink's stage that gathers the files which another machine needs to name a recording. */
#ifndef TP_FILTERS_SYMBOLIZE_NEEDED_H
#define TP_FILTERS_SYMBOLIZE_NEEDED_H

#include <stdio.h>

#include "stream/stream.h"

struct tp_stage tp_needed_stage(struct tp_interner *all_paths);

/* Prints the paths from all good streams, sorted, one a line. */
void tp_print_needed(const struct tp_interner *all_paths, FILE *file);

#endif
