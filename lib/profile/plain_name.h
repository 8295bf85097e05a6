/* A function's name without what tells one call of it, or one compiled copy, from another. The
 * tables behind this are listed in docs/reports.md. */
#ifndef TP_PROFILE_PLAIN_NAME_H
#define TP_PROFILE_PLAIN_NAME_H

#include "base/buffer.h"

#define TP_EXACT_NAMES_HELP "keep the ids in slice names, and compilers' clones of a function apart"

enum tp_clone {
    TP_NO_CLONE,
    TP_WHOLE_CLONE, /* it stands in for the function */
    TP_SPLIT_CLONE, /* a piece of the function, which the rest calls or jumps to */
};

/* Each of these rewrites the name that `name` holds. */
enum tp_clone tp_strip_clone_suffixes(struct tp_buffer *name);
bool tp_strip_slice_ids(struct tp_buffer *name); /* returns whether it had any */

#endif
