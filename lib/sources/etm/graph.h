/* The code that a trace has reached, as a graph. This is what makes decoding fast: instructions are
 * read once, and from then on an atom costs one load.
 *
 * A place is where a range starts. Its stretch runs from there through the next waypoint, and its
 * two exits, not taken and taken, each give a block to report and the place that follows. An exit
 * is filled in when it is first used, and only if it leads the same way in every address space. */
#ifndef TP_SOURCES_ETM_GRAPH_H
#define TP_SOURCES_ETM_GRAPH_H

#include "sources/etm/code.h"
#include "sources/etm/waypoints.h"

/* Two places have no code and no exits. */
enum {
    TP_ETM_UNPLACED, /* the address is known, but has not been looked up or has no code */
    TP_ETM_NOWHERE,  /* the address is not known */
};

/* Besides the address, these decide what a place's exits are. */
enum tp_etm_mode {
    TP_ETM_MODE_64BIT = 1,
    TP_ETM_MODE_WAITS_ARE_WAYPOINTS = 2,
    TP_ETM_MODE_RETURN_STACK = 4,
};

/* All that decides which place an address is. Get one from tp_etm_view_of(). */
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

struct tp_etm_stretch {
    struct tp_etm_instruction last;
    uint64_t end;
    uint32_t instructions;
    enum tp_etm_stop stop;
};

/* A place is in three arrays, by how often each part is read. Each atom has to wait for the one
 * before, but only for this part, of which thousands fit the nearest cache. */
struct tp_etm_exits {
    uint32_t places[2]; /* by atom; TP_ETM_UNPLACED if not filled in */
};

struct tp_etm_yield {
    uint32_t blocks[2]; /* by atom; 0 until it is written */
    uint32_t instructions;
    uint32_t binary;
};

struct tp_etm_place {
    uint64_t location;
    struct tp_etm_stretch stretch; /* no instructions until it is read */
    uint32_t region;
    unsigned mode;
    uint32_t neighbour; /* an older place in the same line of code, or 0 */
};

enum { TP_ETM_RECENT_BITS = 12 };

struct tp_etm_recent {
    uint64_t location;
    uint32_t view;
    uint32_t place;
};

struct tp_etm_graph {
    struct tp_etm_code code;
    TP_VEC(struct tp_etm_exits) exits;
    TP_VEC(struct tp_etm_yield) yields;
    TP_VEC(struct tp_etm_place) places;

    bool keeps_blocks;
    TP_VEC(struct tp_etm_block) blocks; /* by id, if kept */

    /* The rest is private. */
    struct tp_interner views;
    TP_VEC(uint32_t *) lines; /* by region: for each line of its code, the newest place there */
    struct tp_interner odd_block_keys; /* blocks that are not simply a place's stretch */
    TP_VEC(uint32_t) odd_blocks;
    uint64_t generation; /* of `code`, when `recent` was last emptied */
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

/* Returns TP_ETM_UNPLACED if there is no code at `location`. */
static inline uint32_t tp_etm_place_at(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                       uint64_t location)
{
    size_t slot = tp_hash_u64(location + view->id) % TP_COUNT_OF(graph->recent);
    struct tp_etm_recent *recent = &graph->recent[slot];

    if (TP_UNLIKELY(recent->location != location || recent->view != view->id))
        *recent = (struct tp_etm_recent){location, view->id, tp_etm_look_up(graph, view, location)};
    return recent->place;
}

/* Reads instructions from a location, which may have no code. */
struct tp_etm_stretch tp_etm_read(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                  uint64_t location, struct tp_etm_bounds bounds);

/* The same from a place to its waypoint, read once. */
struct tp_etm_stretch tp_etm_stretch_of(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                        uint32_t place);

/* Returns the block for a stretch of one or more instructions from `place`, writing it if new. */
uint32_t tp_etm_block_for(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                          uint32_t place, const struct tp_etm_stretch *stretch, bool atom);

/* Says where an atom led from `place`, after its block was asked for. Fills the exit if it may. */
void tp_etm_link(struct tp_etm_graph *graph, uint32_t place, bool atom, uint32_t next_place);

#endif
