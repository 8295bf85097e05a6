#include "sources/etm/walk.h"

#include <inttypes.h>

/* The return address of an M-profile exception that follows another with nothing run between. */
static const uint64_t tail_chain = 0xfffffffe;

_Static_assert(TP_MAX_ETM_RANGE_INSTRUCTIONS == 65536, "a message here states the limit");

static const struct tp_cause unplaced_atoms = {
    .name = "etm_unplaced_atoms",
    .severity = TP_NOTE,
    .message = "branch outcomes for which the trace gave no address or context",
};

static const struct tp_cause unknown_paths = {
    .name = "etm_unknown_paths",
    .severity = TP_NOTE,
    .message = "stretches that the trace unit counted but did not trace (Q elements)",
};

static const struct tp_cause wrong_code = {
    .name = "etm_wrong_code",
    .severity = TP_WARNING,
    .message = "places where the trace does not fit the code",
};

static const struct tp_cause unrelocated = {
    .name = "etm_unrelocated_branches",
    .severity = TP_WARNING,
    .message = "module branches followed without relocation, so wrongly up to the next address",
};

static struct tp_etm_graph *graph_of(const struct tp_etm_walk *walk)
{
    return &walk->rows->graph;
}

static struct tp_losses *losses_of(const struct tp_etm_walk *walk)
{
    return &graph_of(walk)->code.stream->losses;
}

static struct tp_etm_summary *summary_of(const struct tp_etm_walk *walk, uint32_t binary)
{
    return &graph_of(walk)->code.binaries.items[binary].summary;
}

void tp_etm_walk_report(struct tp_etm_walk *walk, struct tp_etm_element element)
{
    element.offset = walk->offset;
    tp_etm_write(walk->rows, &walk->scene, element);
}

/* Position */

static inline void go_to(struct tp_etm_walk *walk, uint64_t location)
{
    walk->location = location;
    walk->place = tp_etm_place_at(graph_of(walk), &walk->scene.view, location);
}

/* For a step that is about to be linked, and so would only crowd the recent addresses. */
static void step_to(struct tp_etm_walk *walk, uint64_t location)
{
    walk->location = location;
    walk->place = tp_etm_look_up(graph_of(walk), &walk->scene.view, location);
}

static inline void take_address(struct tp_etm_walk *walk, uint64_t location)
{
    walk->location = location;
    walk->place = TP_ETM_UNPLACED;
    walk->wait = TP_ETM_AWAITS_ADDRESS;
    walk->returns.is_frozen = false;
    if (walk->has_context)
        go_to(walk, location);
}

static void clear_returns(struct tp_etm_walk *walk, bool is_partial)
{
    walk->returns.depth = 0;
    walk->returns.is_partial = is_partial;
}

/* Gives up until the next address. */
static void report_gap(struct tp_etm_walk *walk, struct tp_etm_element gap)
{
    gap.type = TP_ETM_ELEMENT_GAP;
    tp_etm_walk_report(walk, gap);
    tp_etm_walk_forget(walk);
    clear_returns(walk, true);
}

static void report_missing_code(struct tp_etm_walk *walk, uint64_t address)
{
    struct tp_etm_code *code = &graph_of(walk)->code;
    uint32_t region = tp_etm_code_find(code, walk->scene.view.space, address);

    report_gap(walk,
               (struct tp_etm_element){.reason = TP_ETM_ELEMENT_MISSING_CODE, .address = address});
    walk->wait = TP_ETM_LACKS_CODE;
    walk->lacking_binary = tp_etm_region_at(code, region)->binary;
    summary_of(walk, walk->lacking_binary)->gaps++;
}

static void report_wrong_code(struct tp_etm_walk *walk, uint64_t address, const char *sign)
{
    tp_lose_because(losses_of(walk), &wrong_code, 1, "%s at 0x%" PRIx64, sign, address);
    report_gap(walk, (struct tp_etm_element){.reason = TP_ETM_ELEMENT_DAMAGE, .address = address});
}

static void push_return(struct tp_etm_return_stack *returns, uint64_t location)
{
    if (returns->is_frozen)
        return;
    returns->top = (returns->top + 1) % TP_ETM_RETURN_STACK_SIZE;
    returns->locations[returns->top] = location;
    returns->depth = TP_MIN(returns->depth + 1, TP_ETM_RETURN_STACK_SIZE);
}

static void pop_return(struct tp_etm_walk *walk)
{
    struct tp_etm_return_stack *returns = &walk->returns;

    if (returns->depth > 0) {
        walk->wait = TP_ETM_AWAITS_ADDRESS;
        go_to(walk, returns->locations[returns->top]);
        returns->top = (returns->top - 1) % TP_ETM_RETURN_STACK_SIZE;
        returns->depth--;
    } else if (returns->is_partial) {
        report_gap(walk, (struct tp_etm_element){.reason = TP_ETM_ELEMENT_MISSING_CODE});
    } else {
        report_wrong_code(walk, tp_etm_address_of(walk->location), "a return without a call");
    }
}

/* Prepares for a P0 element. Returns false if the address is unknown; otherwise sets `location`,
 * and the place unless there is no code there. */
static bool settle(struct tp_etm_walk *walk)
{
    if (walk->place == TP_ETM_NOWHERE && walk->wait == TP_ETM_MAY_RETURN)
        pop_return(walk);
    if (walk->place == TP_ETM_NOWHERE || !walk->has_context)
        return false;
    if (walk->place == TP_ETM_UNPLACED)
        go_to(walk, walk->location);
    else
        walk->location = graph_of(walk)->places.items[walk->place].location;
    return true;
}

/* Ranges */

static void add_range(struct tp_etm_walk *walk, const struct tp_etm_stretch *stretch, bool taken)
{
    struct tp_etm_rows *rows = walk->rows;
    struct tp_etm_summary *summary = summary_of(walk, rows->graph.yields.items[walk->place].binary);

    summary->ranges++;
    summary->instructions += stretch->instructions;
    if (rows->run_size == TP_ETM_RUN_SIZE)
        tp_etm_end_run(rows, &walk->scene);
    rows->run[rows->run_size++] =
        tp_etm_block_for(&rows->graph, &walk->scene.view, walk->place, stretch, taken);
}

/* Reports a stretch that could not be read to its end, and returns true; or does nothing. */
static bool is_cut_short(struct tp_etm_walk *walk, const struct tp_etm_stretch *stretch)
{
    if (stretch->stop == TP_ETM_AT_LENGTH_LIMIT) {
        report_wrong_code(walk, tp_etm_address_of(walk->location),
                          "a range past the limit of 65536 instructions");
    } else if (stretch->stop == TP_ETM_AT_MISSING_CODE) {
        if (stretch->instructions > 0)
            add_range(walk, stretch, false);
        report_missing_code(walk, stretch->end);
    } else {
        return false;
    }
    return true;
}

/* Reports a stretch that ends in a waypoint, and moves on. Returns true if that is all that the
 * same atom will ever need to do there. */
static bool pass_waypoint(struct tp_etm_walk *walk, const struct tp_etm_stretch *stretch, bool atom)
{
    const struct tp_etm_graph *graph = graph_of(walk);
    const struct tp_etm_instruction *last = &stretch->last;
    uint32_t region = graph->places.items[walk->place].region;
    uint64_t following = stretch->end | (walk->location & 1);
    bool uses_returns = walk->features->has_return_stack;
    bool pushes = uses_returns && last->type == TP_INSTRUCTION_CALL;

    add_range(walk, stretch, atom);
    if (!atom || !tp_etm_is_branch(last->type)) {
        step_to(walk, following);
        return true;
    }
    if (pushes)
        push_return(&walk->returns, following);
    if (last->indirect) {
        walk->place = TP_ETM_NOWHERE;
        walk->wait = uses_returns ? TP_ETM_MAY_RETURN : TP_ETM_AWAITS_ADDRESS;
        return !uses_returns;
    }

    enum tp_etm_target target =
        tp_etm_target_at(&graph->code.layout, region, stretch->end - last->size);

    if (target == TP_ETM_TARGET_UNRELOCATED)
        tp_lose_because(losses_of(walk), &unrelocated, 1, "%s; give --vmlinux FILE to relocate it",
                        summary_of(walk, tp_etm_region_at(&graph->code, region)->binary)->binary);
    if (target == TP_ETM_TARGET_UNKNOWN)
        report_missing_code(walk, 0);
    else
        step_to(walk, last->target);
    return !pushes && target == TP_ETM_TARGET_KNOWN;
}

/* Takes one atom the long way, and leaves a shortcut for the next time. */
static void follow_atom(struct tp_etm_walk *walk, bool atom)
{
    struct tp_etm_graph *graph = graph_of(walk);
    uint32_t place = walk->place;
    struct tp_etm_stretch stretch = {.stop = TP_ETM_AT_MISSING_CODE,
                                     .end = tp_etm_address_of(walk->location)};

    if (place != TP_ETM_UNPLACED)
        stretch = tp_etm_stretch_of(graph, &walk->scene.view, place);
    if (!is_cut_short(walk, &stretch)) {
        if (pass_waypoint(walk, &stretch, atom))
            tp_etm_link(graph, place, atom, walk->place);
    } else if (walk->wait == TP_ETM_LACKS_CODE) {
        summary_of(walk, walk->lacking_binary)->lost_ranges++;
    }
}

/* The inner loop of the decoder. Returns how many atoms it could take. */
static inline unsigned follow_exits(struct tp_etm_walk *walk, uint64_t atoms, unsigned count)
{
    struct tp_etm_rows *rows = walk->rows;
    const struct tp_etm_exits *exits = rows->graph.exits.items;
    const struct tp_etm_yield *yields = rows->graph.yields.items;
    struct tp_etm_summary *summary = summary_of(walk, yields[walk->place].binary);
    uint64_t *run = rows->run + rows->run_size;
    uint64_t instructions = 0;
    uint32_t place = walk->place;
    unsigned done = 0;

    for (; done < count; done++, atoms >>= 1) {
        uint32_t next = exits[place].places[atoms & 1];

        if (TP_UNLIKELY(next == TP_ETM_UNPLACED))
            break;
        run[done] = yields[place].blocks[atoms & 1];
        instructions += yields[place].instructions;
        place = next;
    }
    walk->place = place;
    rows->run_size += done;
    summary->ranges += done; /* no exit leads out of its binary */
    summary->instructions += instructions;
    return done;
}

static void lose_atoms(struct tp_etm_walk *walk, unsigned count)
{
    if (walk->wait == TP_ETM_LACKS_CODE)
        summary_of(walk, walk->lacking_binary)->lost_ranges += count;
    else
        tp_lose(losses_of(walk), &unplaced_atoms, count);
}

/* Takes atoms of which the first has no exit. */
static void find_way(struct tp_etm_walk *walk, uint64_t atoms, unsigned count)
{
    while (count > 0 && settle(walk)) {
        follow_atom(walk, atoms & 1);

        unsigned done = follow_exits(walk, atoms >> 1, count - 1);

        atoms = atoms >> 1 >> done;
        count -= 1 + done;
    }
    lose_atoms(walk, count);
}

static inline void take_atoms(struct tp_etm_walk *walk, uint64_t atoms, unsigned count)
{
    if (TP_UNLIKELY(walk->rows->run_size + count > TP_ETM_RUN_SIZE))
        tp_etm_end_run(walk->rows, &walk->scene);

    unsigned done = follow_exits(walk, atoms, count);

    if (TP_UNLIKELY(done < count))
        find_way(walk, atoms >> done, count - done);
}

void tp_etm_walk_hops(struct tp_etm_walk *walk, const struct tp_etm_hop *hops, size_t count,
                      uint64_t end_offset)
{
    for (const struct tp_etm_hop *hop = hops; hop < hops + count; hop++) {
        walk->offset = end_offset - hop->bytes_left;
        take_atoms(walk, hop->atoms, hop->atom_count);
        if (hop->has_address)
            take_address(walk, hop->location);
    }
}

static struct tp_etm_stretch read_on(struct tp_etm_walk *walk, struct tp_etm_bounds bounds)
{
    return tp_etm_read(graph_of(walk), &walk->scene.view, walk->location, bounds);
}

/* What ran since the last waypoint ends at the return address. The handler's address comes later.
 */
static void follow_exception(struct tp_etm_walk *walk, const struct tp_etm_packet *element)
{
    uint64_t address = tp_etm_address_of(element->location);
    bool is_tail_chain = walk->features->is_m_profile && address == tail_chain;

    if (element->is_also_target)
        take_address(walk, element->location);
    if (settle(walk) && !is_tail_chain && tp_etm_address_of(walk->location) < address) {
        struct tp_etm_stretch stretch =
            read_on(walk, (struct tp_etm_bounds){TP_ETM_AT_BOUND, address, UINT64_MAX});

        if (!is_cut_short(walk, &stretch)) {
            add_range(walk, &stretch, false);
            go_to(walk, stretch.end | (walk->location & 1));
        }
    }
    tp_etm_walk_report(walk, (struct tp_etm_element){.type = TP_ETM_ELEMENT_EXCEPTION,
                                                     .address = address,
                                                     .value = element->value});
}

/* The waypoint at `source` was taken, and none before it was. */
static void follow_source_address(struct tp_etm_walk *walk, uint64_t source)
{
    uint64_t address = tp_etm_address_of(source);
    const struct tp_etm_bounds through_source = {TP_ETM_AT_BOUND, address + 1, UINT64_MAX};
    struct tp_etm_stretch stretch = {0};

    if (settle(walk) && walk->location <= source) {
        stretch = read_on(walk, through_source);
        if (!is_cut_short(walk, &stretch) && stretch.end - stretch.last.size != address)
            report_wrong_code(walk, address, "a branch inside an instruction");
    }
    if (!walk->has_context)
        return;
    if (walk->place == TP_ETM_NOWHERE || stretch.instructions == 0) {
        take_address(walk, source);
        stretch = read_on(walk, through_source);
        if (is_cut_short(walk, &stretch) || stretch.instructions == 0)
            return;
    }
    stretch.stop = TP_ETM_AT_WAYPOINT;
    pass_waypoint(walk, &stretch, true);
}

/* The unit gives only a count and where it led, so the path is known only if it cannot fork. */
static void follow_q(struct tp_etm_walk *walk, const struct tp_etm_packet *element)
{
    const struct tp_etm_bounds bounds = {TP_ETM_AT_BRANCH, UINT64_MAX, element->value};
    bool has_start = settle(walk);
    struct tp_etm_stretch stretch = has_start ? read_on(walk, bounds) : (struct tp_etm_stretch){0};
    bool falls_through = stretch.end == tp_etm_address_of(element->location);

    if (stretch.instructions > 0 && stretch.instructions == element->value &&
        (stretch.stop == TP_ETM_AT_BRANCH || falls_through)) {
        add_range(walk, &stretch, !falls_through);
        clear_returns(walk, true);
    } else {
        tp_lose(losses_of(walk), &unknown_paths, 1);
        report_gap(walk, (struct tp_etm_element){
                             .reason = TP_ETM_ELEMENT_UNKNOWN_PATH,
                             .address = has_start ? tp_etm_address_of(walk->location) : 0,
                             .value = element->value,
                         });
    }
    take_address(walk, element->location);
}

void tp_etm_walk_follow(struct tp_etm_walk *walk, const struct tp_etm_packet *element)
{
    switch (element->type) {
    case TP_ETM_ATOMS:
        take_atoms(walk, element->value, element->p0);
        break;
    case TP_ETM_ADDRESS:
        take_address(walk, element->location);
        break;
    case TP_ETM_SOURCE_ADDRESS:
        follow_source_address(walk, element->location);
        break;
    case TP_ETM_EXCEPTION:
        follow_exception(walk, element);
        break;
    case TP_ETM_Q:
        follow_q(walk, element);
        break;
    case TP_ETM_TRACE_INFO:
        clear_returns(walk, false);
        walk->returns.is_frozen = true;
        break;
    case TP_ETM_TRACE_ON:
        clear_returns(walk, false);
        break;
    default:
        break;
    }
}

void tp_etm_walk_forget(struct tp_etm_walk *walk)
{
    walk->place = TP_ETM_NOWHERE;
    walk->wait = TP_ETM_AWAITS_ADDRESS;
    clear_returns(walk, false);
}

void tp_etm_walk_pause(struct tp_etm_walk *walk)
{
    tp_etm_end_run(walk->rows, &walk->scene);
    if (walk->place > TP_ETM_NOWHERE) {
        walk->location = graph_of(walk)->places.items[walk->place].location;
        walk->place = TP_ETM_UNPLACED;
    }
}
