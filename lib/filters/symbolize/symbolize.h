/* The stage that names frames. Each frame is written once, under its own id, with its inlined
 * functions inside it, so call sites and samples pass through as they are. */
#ifndef TP_FILTERS_SYMBOLIZE_SYMBOLIZE_H
#define TP_FILTERS_SYMBOLIZE_SYMBOLIZE_H

#include "binary/kernel.h"
#include "filters/r8/frames.h"
#include "stream/stream.h"

struct tp_symbolizing {
    bool inlines;
    bool lines;
    struct tp_images images;
    struct tp_kallsyms_files kallsyms;
    struct tp_r8_file r8;
};

extern const struct tp_option tp_symbolize_options[]; /* they fill a struct tp_symbolizing */

struct tp_stage tp_symbolize_stage(struct tp_symbolizing *symbolizing);

/* Checks and reads the files that the options name. */
TP_MUST_USE bool tp_symbolize_start(struct tp_symbolizing *symbolizing, struct tp_losses *losses,
                                    struct tp_error *err);
void tp_symbolize_cleanup(struct tp_symbolizing *symbolizing);

#endif
