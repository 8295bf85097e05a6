/* The options that the driver accepts for its stages, as the catalogue declares them. */
#ifndef TP_DRIVER_OPTIONS_H
#define TP_DRIVER_OPTIONS_H

#include "cli/options.h"

/* Returns a table of the options that `accept` picks, or of all if that is NULL. Parsing adds each
 * one that it meets to a struct tp_given_options. The caller frees the table. */
struct tp_option *tp_stage_options(bool (*accept)(const struct tp_option_spec *spec));

/* Returns `--NAME` or `--NAME=VALUE`, under the stage's name or the driver's. The caller frees it.
 */
char *tp_spell_option(const struct tp_given_option *given, bool for_stage);

#endif
