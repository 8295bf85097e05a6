/* The stage that names frames. Each frame is written once, under its own id, with its inlined
 * functions inside it, so call sites and samples pass through as they are. */
#ifndef TP_FILTERS_SYMBOLIZE_SYMBOLIZE_H
#define TP_FILTERS_SYMBOLIZE_SYMBOLIZE_H

#include "cli/options.h"
#include "stream/stream.h"

extern const struct tp_option tp_symbolize_options[];
extern const struct tp_stage tp_symbolize_stage;

/* Checks and reads the files that the options name. */
TP_MUST_USE bool tp_symbolize_start(struct tp_losses *losses, struct tp_error *err);
void tp_symbolize_cleanup(void);

#endif
