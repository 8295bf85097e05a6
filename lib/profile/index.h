/* The lookup tables that a profile needs while streams are added to it. */
#ifndef TP_PROFILE_INDEX_H
#define TP_PROFILE_INDEX_H

#include "base/buffer.h"
#include "base/children.h"
#include "base/intern.h"

/* Each table finds an item's index + 1 by what makes it distinct. */
struct tp_profile_index {
    struct tp_interner strings;
    const char *no_name; /* the interned "" */
    struct tp_interner events;
    struct tp_interner threads;
    struct tp_interner functions;
    struct tp_child_index nodes;  /* labelled by function or location */
    struct tp_interner contexts;  /* numbers each combination of event, thread and bucket */
    struct tp_map cells;          /* that number and node, for all but a node's first cell */
    TP_VEC(uint32_t) first_cells; /* by node */
    struct tp_interner states;
    struct tp_buffer key;
    struct tp_buffer raw_name;
    struct tp_buffer printable_name;
};

#endif
