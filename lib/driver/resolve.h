/* Reads inputs of any source, by running the driver on them. */
#ifndef TP_DRIVER_RESOLVE_H
#define TP_DRIVER_RESOLVE_H

#include "cli/tool.h"
#include "driver/options.h"

/* How the inputs of one side get their names. */
struct tp_side_options {
    const char *r8_map;
    struct tp_strings symfs;
};

/* Picks the driver's options that read, filter or name, which apply to both sides. */
bool tp_is_for_both_sides(const struct tp_option_spec *spec);

/* Gives the summed streams of `paths` to `stage`, all with this file number, and counts failures in
 * `run`. One driver reads them all, since starting its stages takes longer than a small input. */
void tp_read_resolved(struct tp_run *run, const struct tp_stage *stage, size_t file_number,
                      const struct tp_strings *paths, const struct tp_given_options *shared,
                      const struct tp_side_options *side);

#endif
