/* The call trees of V8's CPU and heap profiles. A node is known here by its index, from 1. */
#ifndef TP_SOURCES_CHROME_V8_NODES_H
#define TP_SOURCES_CHROME_V8_NODES_H

#include "model/callsites.h"
#include "sources/chrome/fields.h"

/* Zeroed is empty. */
struct tp_v8_nodes {
    TP_VEC(struct tp_v8_node) nodes;
    TP_VEC(struct tp_v8_link) links;
    TP_VEC(struct tp_v8_position) positions;
    struct tp_interner texts;
    struct tp_map by_id;       /* by profile and id */
    struct tp_map allocations; /* how many samples of a heap profile name each id */
    uint32_t open;             /* the node being read */
    size_t assigned;           /* how many have been given their profile */
    bool has_sizes;
    struct tp_callsites callsites;
    struct tp_map by_line; /* call sites, by node and line */
    TP_VEC(uint32_t) path;
};

/* While parsing */
void tp_v8_begin_object(struct tp_v8_nodes *tree, enum tp_chrome_field field);
void tp_v8_node_value(struct tp_v8_nodes *tree, enum tp_chrome_field field, const char *text,
                      size_t size);
void tp_v8_end_node(struct tp_v8_nodes *tree);

/* Says which profile the nodes since the last call belong to. */
void tp_v8_assign_nodes(struct tp_v8_nodes *tree, uint32_t profile);

/* Call this after parsing. It fails if a stack is too deep. */
TP_MUST_USE bool tp_v8_link_nodes(struct tp_v8_nodes *tree, struct tp_error *err);

/* Returns 0 if there is no such node. */
uint32_t tp_v8_find_node(const struct tp_v8_nodes *tree, uint32_t profile, int64_t id);

/* Returns the stack of one sample. If `line` is 0, the node's samples are shared among its lines
 * according to its positionTicks. */
uint32_t tp_v8_sample_callsite(struct tp_v8_nodes *tree, uint32_t index, uint32_t line,
                               struct tp_writer *out);

/* Writes a heap profile's event and totals. */
void tp_v8_write_heap(struct tp_v8_nodes *tree, struct tp_writer *out);

void tp_v8_nodes_deinit(struct tp_v8_nodes *tree);

#endif
