/* The options that the driver accepts for its stages, as the catalogue declares them. */
#ifndef TP_DRIVER_OPTIONS_H
#define TP_DRIVER_OPTIONS_H

#include "base/arena.h"
#include "cli/options.h"

/* Returns a table of the options that `accept` picks, or of all if that is NULL. Parsing adds each
 * one that it meets to a struct tp_given_options. The caller frees the table. */
struct tp_option *tp_stage_options(bool (*accept)(const struct tp_option_spec *spec));

/* Returns `--NAME=VALUE`, or `--NAME` if `value` is NULL. */
const char *tp_spell_option(struct tp_arena *arena, const char *name, const char *value);

#endif
