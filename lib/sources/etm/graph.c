#include "sources/etm/graph.h"

enum { LINE_SIZE = 64 };

static struct tp_etm_node *add_node(struct tp_etm_graph *graph, uint32_t region)
{
    uint32_t binary = tp_etm_region_at(&graph->code, region)->binary;

    TP_PUSH(&graph->successors, (struct tp_etm_successors){0});
    TP_PUSH(&graph->outputs, (struct tp_etm_node_output){.binary = binary});
    TP_PUSH(&graph->nodes, (struct tp_etm_node){.region = region});
    return &TP_LAST(&graph->nodes);
}

void tp_etm_graph_init(struct tp_etm_graph *graph, struct tp_stream *stream)
{
    tp_etm_code_init(&graph->code, stream);
    add_node(graph, 0); /* TP_ETM_UNRESOLVED */
    add_node(graph, 0); /* TP_ETM_NO_ADDRESS */
}

void tp_etm_graph_deinit(struct tp_etm_graph *graph)
{
    tp_etm_code_deinit(&graph->code);
    free(graph->successors.items);
    free(graph->outputs.items);
    free(graph->nodes.items);
    free(graph->blocks.items);
    tp_interner_deinit(&graph->views);
    for (size_t region = 0; region < graph->lines.count; region++)
        free(graph->lines.items[region]);
    free(graph->lines.items);
}

void tp_etm_graph_refresh(struct tp_etm_graph *graph)
{
    if (graph->generation == graph->code.generation)
        return;
    memset(graph->recent, 0, sizeof graph->recent);
    graph->latest_region = 0;
    graph->generation = graph->code.generation;
}

struct tp_etm_view tp_etm_view_of(struct tp_etm_graph *graph, struct tp_etm_space space,
                                  unsigned mode)
{
    const uint32_t key[] = {space.set_id, (uint32_t)space.pid, space.sees_kernel, mode};

    return (struct tp_etm_view){tp_intern(&graph->views, key, sizeof key), mode, space};
}

static bool can_fetch(const struct tp_etm_region *region, uint64_t address)
{
    return region->bytes != NULL && address >= region->start && address < region->end &&
           region->end - address >= TP_ETM_FETCH_SIZE;
}

/* Returns the index of the region from which `address` can be fetched, or 0. */
static uint32_t fetchable_region(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                 uint64_t address)
{
    const struct tp_etm_region *latest = tp_etm_region_at(&graph->code, graph->latest_region);

    if (view->id == graph->latest_view && !latest->is_split && can_fetch(latest, address))
        return graph->latest_region;

    uint32_t index = tp_etm_code_find(&graph->code, view->space, address);

    graph->latest_view = view->id;
    graph->latest_region = index;
    return can_fetch(tp_etm_region_at(&graph->code, index), address) ? index : 0;
}

/* Returns the head of the chain of nodes in the 64 bytes of code that hold `address`. Neighbouring
 * nodes are found together, which a hash table would scatter over memory. */
static uint32_t *line_of(struct tp_etm_graph *graph, uint32_t index, uint64_t address)
{
    const struct tp_etm_region *region = tp_etm_region_at(&graph->code, index);

    TP_EXTEND(&graph->lines, (size_t)index + 1);
    if (graph->lines.items[index] == NULL)
        graph->lines.items[index] =
            tp_alloc((region->end - region->start) / LINE_SIZE + 1, sizeof(uint32_t));
    return &graph->lines.items[index][(address - region->start) / LINE_SIZE];
}

static uint32_t node_in(struct tp_etm_graph *graph, uint32_t region, unsigned mode,
                        uint64_t location)
{
    uint32_t *line = line_of(graph, region, tp_etm_address_of(location));

    for (uint32_t node = *line; node != 0; node = graph->nodes.items[node].neighbour)
        if (graph->nodes.items[node].location == location && graph->nodes.items[node].mode == mode)
            return node;

    struct tp_etm_node *added = add_node(graph, region);

    added->location = location;
    added->mode = mode;
    added->neighbour = *line;
    *line = (uint32_t)(added - graph->nodes.items);
    return *line;
}

uint32_t tp_etm_look_up(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                        uint64_t location)
{
    uint32_t region = fetchable_region(graph, view, tp_etm_address_of(location));

    return region != 0 ? node_in(graph, region, view->mode, location) : TP_ETM_UNRESOLVED;
}

static bool stops_at(const struct tp_etm_view *view, enum tp_etm_stop stop,
                     enum tp_instruction_type type)
{
    if (type == TP_INSTRUCTION_OTHER || stop == TP_ETM_AT_BOUND)
        return false;
    if (stop == TP_ETM_AT_BRANCH)
        return tp_etm_is_branch(type);
    return type != TP_INSTRUCTION_WAIT || (view->mode & TP_ETM_MODE_WAITS_ARE_WAYPOINTS) != 0;
}

struct tp_etm_range tp_etm_read(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                uint64_t location, struct tp_etm_bounds bounds)
{
    enum tp_etm_block_isa isa = tp_etm_isa_of(location, view->mode & TP_ETM_MODE_64BIT);
    struct tp_etm_range range = {.end = tp_etm_address_of(location), .stop = TP_ETM_AT_BOUND};
    struct tp_etm_region region = {.end = range.end};
    uint64_t limit = 0; /* the code that ran is not known from here on */

    while (range.end < bounds.end && range.instructions < bounds.instructions) {
        if (region.end - range.end < TP_ETM_FETCH_SIZE) {
            uint32_t index = fetchable_region(graph, view, range.end);

            region = *tp_etm_region_at(&graph->code, index);
            limit = region.bytes != NULL
                        ? tp_etm_next_patch(&graph->code.layout, &region, range.end)
                        : 0;
        }
        if (range.end >= limit || range.instructions == TP_MAX_ETM_RANGE_INSTRUCTIONS) {
            range.stop = range.end >= limit ? TP_ETM_AT_MISSING_CODE : TP_ETM_AT_LENGTH_LIMIT;
            break;
        }
        range.last = tp_etm_classify(isa, range.end, region.bytes + (range.end - region.start));
        range.end += range.last.size;
        range.instructions++;
        if (stops_at(view, bounds.stop, range.last.type)) {
            range.stop = bounds.stop;
            break;
        }
    }
    return range;
}

struct tp_etm_range tp_etm_range_of(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                    uint32_t node)
{
    const struct tp_etm_bounds to_waypoint = {TP_ETM_AT_WAYPOINT, UINT64_MAX, UINT64_MAX};
    struct tp_etm_node *known = &graph->nodes.items[node];

    if (known->range.instructions > 0)
        return known->range;

    struct tp_etm_range range = tp_etm_read(graph, view, known->location, to_waypoint);

    /* What follows a region is not the same in every address space. */
    if (range.stop != TP_ETM_AT_MISSING_CODE &&
        range.end <= tp_etm_region_at(&graph->code, known->region)->end) {
        known->range = range;
        graph->outputs.items[node].instructions = range.instructions;
    }
    return range;
}

static enum tp_etm_block_branch branch_of(const struct tp_etm_range *range)
{
    static const enum tp_etm_block_branch branches[] = {
        [TP_INSTRUCTION_JUMP] = TP_ETM_BLOCK_JUMP,
        [TP_INSTRUCTION_CALL] = TP_ETM_BLOCK_CALL,
        [TP_INSTRUCTION_RETURN] = TP_ETM_BLOCK_RETURN,
        [TP_INSTRUCTION_EXCEPTION_RETURN] = TP_ETM_BLOCK_EXCEPTION_RETURN,
    };
    bool is_whole = range->stop == TP_ETM_AT_WAYPOINT || range->stop == TP_ETM_AT_BRANCH;

    return is_whole && tp_etm_is_branch(range->last.type) ? branches[range->last.type]
                                                          : TP_ETM_BLOCK_NONE;
}

uint32_t tp_etm_block_for(struct tp_etm_graph *graph, const struct tp_etm_view *view, uint32_t node,
                          const struct tp_etm_range *range, bool atom)
{
    const struct tp_etm_node *known = &graph->nodes.items[node];
    bool is_whole = range->stop == known->range.stop && range->end == known->range.end;
    uint32_t *cached = &graph->outputs.items[node].blocks[atom];

    if (is_whole && *cached != 0)
        return *cached;

    struct tp_writer *out = graph->code.stream->out;
    const struct tp_etm_region *region = tp_etm_region_at(&graph->code, known->region);
    uint64_t distance = tp_etm_address_of(known->location) - region->start;
    struct tp_etm_block block = {
        .mapping = region->mapping,
        .start = tp_etm_address_of(known->location),
        .end = range->end,
        .last = range->end - range->last.size,
        .rel_pc = region->rel_pc + distance,
        .file_offset = region->file_offset + distance,
        .link_address = region->link_address + distance,
        .instructions = range->instructions,
        .isa = tp_etm_isa_of(known->location, view->mode & TP_ETM_MODE_64BIT),
        .branch = branch_of(range),
    };

    if (block.branch != TP_ETM_BLOCK_NONE) {
        block.taken = atom;
        block.indirect = range->last.indirect;
        if (tp_etm_knows_target(&graph->code.layout, known->region, block.last))
            block.target = tp_etm_address_of(range->last.target);
    }

    /* A range that an exception or missing code cut short is rare, so the writer looks it up. */
    tp_put_etm_block(out, &block);
    if (is_whole)
        block.id = *cached = tp_define_last_row(out, TP_KIND_ETM_BLOCK);
    else
        block.id = tp_intern_last_row(out, TP_KIND_ETM_BLOCK);
    if (graph->keeps_blocks) {
        TP_EXTEND(&graph->blocks, (size_t)block.id + 1);
        graph->blocks.items[block.id] = block;
    }
    return block.id;
}

void tp_etm_link(struct tp_etm_graph *graph, uint32_t node, bool atom, uint32_t next_node)
{
    const struct tp_etm_node *from = &graph->nodes.items[node];
    bool stays = graph->nodes.items[next_node].region == from->region &&
                 !tp_etm_region_at(&graph->code, from->region)->is_split;

    if (from->range.instructions > 0 && (stays || next_node == TP_ETM_NO_ADDRESS))
        graph->successors.items[node].nodes[atom] = next_node;
}
