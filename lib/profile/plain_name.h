/* Removes per-call ids from slice names, and compilers' suffixes such as `.isra.0` from function
 * names, so that reports sum them as one function. docs/reports.md lists the patterns. */
#ifndef TP_PROFILE_PLAIN_NAME_H
#define TP_PROFILE_PLAIN_NAME_H

#include "base/buffer.h"

enum tp_clone {
    TP_NO_CLONE,
    TP_WHOLE_CLONE, /* a specialised copy of the whole function */
    TP_SPLIT_CLONE, /* a piece of the function, which the rest calls or jumps to */
};

/* Each of these rewrites the name that `name` holds. */
enum tp_clone tp_strip_clone_suffixes(struct tp_buffer *name);
bool tp_strip_slice_ids(struct tp_buffer *name); /* returns whether it had any */

#endif
