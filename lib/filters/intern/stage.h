/* frame-intern's stage. It is where calls, raw samples and a source's own rows become stacks. */
#ifndef TP_FILTERS_INTERN_STAGE_H
#define TP_FILTERS_INTERN_STAGE_H

#include "model/stacks.h"

struct tp_intern_options {
    bool totals_only;
    bool pools_code; /* see filters/intern/code_pool.h; `totals_only` implies it */
    const struct tp_stack_builder *builder; /* may be NULL */
};

struct tp_stage tp_intern_stage(struct tp_intern_options *options);

#endif
