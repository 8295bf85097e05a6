/* The control-flow graph of the code that a trace has reached. This is what makes decoding fast:
 * instructions are read once, and from then on an atom (a branch outcome) costs one load.
 *
 * A node is an address at which a range starts. The range runs through the next waypoint. For each
 * outcome, not taken and taken, a node has a block to report and a successor. A successor is linked
 * when it is first used, and only if it is the same in every address space. */
#ifndef TP_SOURCES_ETM_GRAPH_H
#define TP_SOURCES_ETM_GRAPH_H

#include "sources/etm/code.h"
#include "sources/etm/waypoints.h"

/* Two special nodes have no code and no successors. */
enum {
    TP_ETM_UNRESOLVED, /* the address is known, but has not been looked up or has no code */
    TP_ETM_NO_ADDRESS, /* the address is not known */
};

/* Besides the address, these decide what a node's successors are. */
enum tp_etm_mode {
    TP_ETM_MODE_64BIT = 1,
    TP_ETM_MODE_WAITS_ARE_WAYPOINTS = 2,
    TP_ETM_MODE_RETURN_STACK = 4,
};

/* The address space and mode in which addresses are looked up. Get one from tp_etm_view_of(). */
struct tp_etm_view {
    uint32_t id;
    unsigned mode;
    struct tp_etm_space space;
};

enum tp_etm_stop {
    TP_ETM_AT_WAYPOINT,
    TP_ETM_AT_BRANCH,
    TP_ETM_AT_BOUND,
    TP_ETM_AT_MISSING_CODE,
    TP_ETM_AT_LENGTH_LIMIT,
};

/* How far to read: to the kind of instruction that `stop` names, if it names one, but no further
 * than `end` or `instructions`. */
struct tp_etm_bounds {
    enum tp_etm_stop stop;
    uint64_t end;
    uint64_t instructions;
};

struct tp_etm_range {
    struct tp_etm_instruction last;
    uint64_t end;
    uint32_t instructions;
    enum tp_etm_stop stop;
};

/* A node is split over three arrays, by how often each part is read. Each atom has to wait for the
 * successor of the one before, so successors lie apart, where thousands fit in the L1 cache. */
struct tp_etm_successors {
    uint32_t nodes[2]; /* by atom; TP_ETM_UNRESOLVED if not filled in */
};

struct tp_etm_node_output {
    uint32_t blocks[2]; /* by atom; 0 until it is written */
    uint32_t instructions;
    uint32_t binary;
};

struct tp_etm_node {
    uint64_t location;
    struct tp_etm_range range; /* no instructions until it is read */
    uint32_t region;
    unsigned mode;
    uint32_t neighbour; /* an older node in the same 64 bytes of code, or 0 */
};

enum { TP_ETM_RECENT_BITS = 12 };

struct tp_etm_recent {
    uint64_t location;
    uint32_t view;
    uint32_t node;
};

struct tp_etm_graph {
    struct tp_etm_code code;
    TP_VEC(struct tp_etm_successors) successors;
    TP_VEC(struct tp_etm_node_output) outputs;
    TP_VEC(struct tp_etm_node) nodes;

    bool keeps_blocks;
    TP_VEC(struct tp_etm_block) blocks; /* by id, if kept */

    /* The rest is private. */
    struct tp_interner views;
    TP_VEC(uint32_t *) lines; /* by region: for each 64 bytes of its code, the newest node there */
    uint64_t generation;      /* of `code`, when `recent` was last emptied */
    uint32_t latest_region;
    uint32_t latest_view; /* in which that was found */
    struct tp_etm_recent recent[1 << TP_ETM_RECENT_BITS];
};

/* Start from a zeroed graph. */
void tp_etm_graph_init(struct tp_etm_graph *graph, struct tp_stream *stream);
void tp_etm_graph_deinit(struct tp_etm_graph *graph);

/* Call this after changing `code` and before the next lookup. */
void tp_etm_graph_refresh(struct tp_etm_graph *graph);

struct tp_etm_view tp_etm_view_of(struct tp_etm_graph *graph, struct tp_etm_space space,
                                  unsigned mode);

uint32_t tp_etm_look_up(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                        uint64_t location);

/* Returns TP_ETM_UNRESOLVED if there is no code at `location`. */
static inline uint32_t tp_etm_node_at(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                      uint64_t location)
{
    size_t slot = tp_hash_u64(location + view->id) % TP_COUNT_OF(graph->recent);
    struct tp_etm_recent *recent = &graph->recent[slot];

    if (TP_UNLIKELY(recent->location != location || recent->view != view->id))
        *recent = (struct tp_etm_recent){location, view->id, tp_etm_look_up(graph, view, location)};
    return recent->node;
}

/* Reads instructions from a location, which may have no code. */
struct tp_etm_range tp_etm_read(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                uint64_t location, struct tp_etm_bounds bounds);

/* The same from a node to its waypoint, read once. */
struct tp_etm_range tp_etm_range_of(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                    uint32_t node);

/* Returns the block for a range of one or more instructions from `node`, writing it if new. */
uint32_t tp_etm_block_for(struct tp_etm_graph *graph, const struct tp_etm_view *view, uint32_t node,
                          const struct tp_etm_range *range, bool atom);

/* Links `node` to the node that an atom led to, if that is safe. Get its block first. */
void tp_etm_link(struct tp_etm_graph *graph, uint32_t node, bool atom, uint32_t next_node);

#endif
