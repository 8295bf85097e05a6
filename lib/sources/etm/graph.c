#include "sources/etm/graph.h"

enum { LINE_SIZE = 64 };

static struct tp_etm_place *add_place(struct tp_etm_graph *graph, uint32_t region)
{
    uint32_t binary = tp_etm_region_at(&graph->code, region)->binary;

    TP_PUSH(&graph->exits, (struct tp_etm_exits){0});
    TP_PUSH(&graph->yields, (struct tp_etm_yield){.binary = binary});
    TP_PUSH(&graph->places, (struct tp_etm_place){.region = region});
    return &TP_LAST(&graph->places);
}

void tp_etm_graph_init(struct tp_etm_graph *graph, struct tp_stream *stream)
{
    tp_etm_code_init(&graph->code, stream);
    add_place(graph, 0); /* TP_ETM_UNPLACED */
    add_place(graph, 0); /* TP_ETM_NOWHERE */
}

void tp_etm_graph_deinit(struct tp_etm_graph *graph)
{
    tp_etm_code_deinit(&graph->code);
    free(graph->exits.items);
    free(graph->yields.items);
    free(graph->places.items);
    free(graph->blocks.items);
    tp_interner_deinit(&graph->views);
    for (size_t region = 0; region < graph->lines.count; region++)
        free(graph->lines.items[region]);
    free(graph->lines.items);
    tp_interner_deinit(&graph->odd_block_keys);
    free(graph->odd_blocks.items);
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

/* Returns the head of the chain of places in the line of code that holds `address`. Neighbouring
 * places are found together, which a hash table would scatter over memory. */
static uint32_t *line_of(struct tp_etm_graph *graph, uint32_t index, uint64_t address)
{
    const struct tp_etm_region *region = tp_etm_region_at(&graph->code, index);

    TP_EXTEND(&graph->lines, (size_t)index + 1);
    if (graph->lines.items[index] == NULL)
        graph->lines.items[index] =
            tp_alloc((region->end - region->start) / LINE_SIZE + 1, sizeof(uint32_t));
    return &graph->lines.items[index][(address - region->start) / LINE_SIZE];
}

static uint32_t place_in(struct tp_etm_graph *graph, uint32_t region, unsigned mode,
                         uint64_t location)
{
    uint32_t *line = line_of(graph, region, tp_etm_address_of(location));

    for (uint32_t place = *line; place != 0; place = graph->places.items[place].neighbour)
        if (graph->places.items[place].location == location &&
            graph->places.items[place].mode == mode)
            return place;

    struct tp_etm_place *added = add_place(graph, region);

    added->location = location;
    added->mode = mode;
    added->neighbour = *line;
    *line = (uint32_t)(added - graph->places.items);
    return *line;
}

uint32_t tp_etm_look_up(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                        uint64_t location)
{
    uint32_t region = fetchable_region(graph, view, tp_etm_address_of(location));

    return region != 0 ? place_in(graph, region, view->mode, location) : TP_ETM_UNPLACED;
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

struct tp_etm_stretch tp_etm_read(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                  uint64_t location, struct tp_etm_bounds bounds)
{
    enum tp_etm_block_isa isa = tp_etm_isa_of(location, view->mode & TP_ETM_MODE_64BIT);
    struct tp_etm_stretch stretch = {.end = tp_etm_address_of(location), .stop = TP_ETM_AT_BOUND};
    struct tp_etm_region region = {.end = stretch.end};

    while (stretch.end < bounds.end && stretch.instructions < bounds.instructions) {
        if (region.end - stretch.end < TP_ETM_FETCH_SIZE) {
            uint32_t index = fetchable_region(graph, view, stretch.end);

            region = *tp_etm_region_at(&graph->code, index);
        }
        if (region.bytes == NULL || stretch.instructions == TP_MAX_ETM_RANGE_INSTRUCTIONS) {
            stretch.stop = region.bytes == NULL ? TP_ETM_AT_MISSING_CODE : TP_ETM_AT_LENGTH_LIMIT;
            break;
        }
        stretch.last =
            tp_etm_classify(isa, stretch.end, region.bytes + (stretch.end - region.start));
        stretch.end += stretch.last.size;
        stretch.instructions++;
        if (stops_at(view, bounds.stop, stretch.last.type)) {
            stretch.stop = bounds.stop;
            break;
        }
    }
    return stretch;
}

struct tp_etm_stretch tp_etm_stretch_of(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                                        uint32_t place)
{
    const struct tp_etm_bounds to_waypoint = {TP_ETM_AT_WAYPOINT, UINT64_MAX, UINT64_MAX};
    struct tp_etm_place *known = &graph->places.items[place];

    if (known->stretch.instructions > 0)
        return known->stretch;

    struct tp_etm_stretch stretch = tp_etm_read(graph, view, known->location, to_waypoint);

    /* What follows a region is not the same in every address space. */
    if (stretch.stop != TP_ETM_AT_MISSING_CODE &&
        stretch.end <= tp_etm_region_at(&graph->code, known->region)->end) {
        known->stretch = stretch;
        graph->yields.items[place].instructions = stretch.instructions;
    }
    return stretch;
}

static enum tp_etm_block_branch branch_of(const struct tp_etm_stretch *stretch)
{
    if (stretch->stop != TP_ETM_AT_WAYPOINT && stretch->stop != TP_ETM_AT_BRANCH)
        return TP_ETM_BLOCK_NONE;
    switch (stretch->last.type) {
    case TP_INSTRUCTION_JUMP:
        return TP_ETM_BLOCK_JUMP;
    case TP_INSTRUCTION_CALL:
        return TP_ETM_BLOCK_CALL;
    case TP_INSTRUCTION_RETURN:
        return TP_ETM_BLOCK_RETURN;
    case TP_INSTRUCTION_EXCEPTION_RETURN:
        return TP_ETM_BLOCK_EXCEPTION_RETURN;
    default:
        return TP_ETM_BLOCK_NONE;
    }
}

static uint32_t write_block(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                            uint32_t place, const struct tp_etm_stretch *stretch, bool taken)
{
    uint32_t region_index = graph->places.items[place].region;
    const struct tp_etm_region *region = tp_etm_region_at(&graph->code, region_index);
    uint64_t location = graph->places.items[place].location;
    uint64_t distance = tp_etm_address_of(location) - region->start;
    struct tp_etm_block block = {
        .mapping = region->mapping,
        .start = tp_etm_address_of(location),
        .end = stretch->end,
        .last = stretch->end - stretch->last.size,
        .rel_pc = region->rel_pc + distance,
        .file_offset = region->file_offset + distance,
        .link_address = region->link_address + distance,
        .instructions = stretch->instructions,
        .isa = tp_etm_isa_of(location, view->mode & TP_ETM_MODE_64BIT),
        .branch = branch_of(stretch),
        .taken = taken,
    };

    if (block.branch != TP_ETM_BLOCK_NONE) {
        block.indirect = stretch->last.indirect;
        if (tp_etm_target_at(&graph->code.layout, region_index, block.last) !=
            TP_ETM_TARGET_UNKNOWN)
            block.target = tp_etm_address_of(stretch->last.target);
    }
    block.id = tp_define_etm_block(graph->code.stream->out, &block);
    if (graph->keeps_blocks) {
        TP_EXTEND(&graph->blocks, (size_t)block.id + 1);
        graph->blocks.items[block.id] = block;
    }
    return block.id;
}

uint32_t tp_etm_block_for(struct tp_etm_graph *graph, const struct tp_etm_view *view,
                          uint32_t place, const struct tp_etm_stretch *stretch, bool atom)
{
    struct tp_etm_place *known = &graph->places.items[place];
    enum tp_etm_block_branch branch = branch_of(stretch);
    bool taken = atom && branch != TP_ETM_BLOCK_NONE;
    uint32_t *block;

    if (stretch->stop == known->stretch.stop && stretch->end == known->stretch.end) {
        block = &graph->yields.items[place].blocks[atom];
    } else {
        const uint64_t key[] = {stretch->end, tp_pair(place, branch << 1 | taken),
                                tp_pair(stretch->instructions, stretch->last.opcode)};
        uint32_t number = tp_intern(&graph->odd_block_keys, key, sizeof key);

        TP_EXTEND(&graph->odd_blocks, (size_t)number + 1);
        block = &graph->odd_blocks.items[number];
    }
    if (*block == 0)
        *block = write_block(graph, view, place, stretch, taken);
    return *block;
}

void tp_etm_link(struct tp_etm_graph *graph, uint32_t place, bool atom, uint32_t next_place)
{
    const struct tp_etm_place *from = &graph->places.items[place];
    bool stays = graph->places.items[next_place].region == from->region &&
                 !tp_etm_region_at(&graph->code, from->region)->is_split;

    if (from->stretch.instructions > 0 && (stays || next_place == TP_ETM_NOWHERE))
        graph->exits.items[place].places[atom] = next_place;
}
