/* Follows one unit's committed elements through the code. The trace tells only what the code
 * cannot: whether each waypoint was taken, where indirect branches led, and exceptions. */
#ifndef TP_SOURCES_ETM_WALK_H
#define TP_SOURCES_ETM_WALK_H

#include "sources/etm/packets.h"
#include "sources/etm/rows.h"

enum { TP_ETM_RETURN_STACK_SIZE = 16 };

/* A unit with a return stack omits a branch's target if it equals the top of that stack. */
struct tp_etm_return_stack {
    uint64_t locations[TP_ETM_RETURN_STACK_SIZE]; /* a ring, which drops the oldest */
    unsigned top;
    unsigned depth;
    bool is_partial; /* the unit's stack has calls that were made in a gap */
    bool is_frozen;  /* from a Trace Info to the next address */
};

struct tp_etm_walk {
    struct tp_etm_rows *rows;
    const struct tp_etm_features *features;
    struct tp_etm_origin origin;
    struct tp_etm_context context;
    bool has_context;
    bool has_timestamp_marker;
    uint64_t offset; /* of the current element */

    uint32_t node;
    uint64_t location; /* while the node is TP_ETM_UNRESOLVED */

    /* Why the node is TP_ETM_NO_ADDRESS. */
    enum { TP_ETM_AWAITS_ADDRESS, TP_ETM_MAY_RETURN, TP_ETM_LACKS_CODE } wait;
    uint32_t missing_binary; /* for TP_ETM_LACKS_CODE */

    struct tp_etm_return_stack returns;
};

/* The walk borrows `rows` and `features`, and owns nothing. */
void tp_etm_walk_init(struct tp_etm_walk *walk, struct tp_etm_rows *rows,
                      const struct tp_etm_features *features, const struct tp_etm_chunk *chunk);
void tp_etm_walk_element(struct tp_etm_walk *walk, const struct tp_etm_packet *element);

/* Forgets the address, the context and the return stack, as when the trace is interrupted. */
void tp_etm_walk_reset(struct tp_etm_walk *walk);

/* Forgets only the address and the return stack. */
void tp_etm_walk_forget(struct tp_etm_walk *walk);

/* Writes the ranges so far. Then other walks may run, and the code may change. */
void tp_etm_walk_pause(struct tp_etm_walk *walk);

/* Does nothing for an element that does not tell where execution went. */
void tp_etm_walk_follow(struct tp_etm_walk *walk, const struct tp_etm_packet *element);

/* `end_offset` is the position in the chunk of the end of the atom_runs' input. */
void tp_etm_walk_atom_runs(struct tp_etm_walk *walk, const struct tp_etm_atom_run *atom_runs,
                           size_t count, uint64_t end_offset);

/* Writes a row at the walk's position. */
void tp_etm_walk_report(struct tp_etm_walk *walk, struct tp_etm_element element);

#endif
