#include "sources/etm/walk.h"

#include <inttypes.h>

/* The return address of an M-profile exception that follows another with nothing run between. */
static const uint64_t tail_chain = 0xfffffffe;

_Static_assert(TP_MAX_ETM_RANGE_INSTRUCTIONS == 65536, "a message here states the limit");

static const struct tp_cause unplaced_atoms = {
    .name = "etm_unplaced_atoms",
    .severity = TP_NOTE,
    .message = "{#branch outcome} cannot be followed because the trace gave no address or "
               "context first.",
};

static const struct tp_cause unknown_paths = {
    .name = "etm_unknown_paths",
    .severity = TP_NOTE,
    .message = "{#run} of instructions {is|are} left out because the trace unit only counted "
               "{it|them} (Q elements).",
};

static const struct tp_cause wrong_code = {
    .name = "etm_wrong_code",
    .severity = TP_WARNING,
    .message = "{#place} in the trace {does|do} not fit the code, such as {detail}. Check that "
               "these are the binaries that ran.",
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
    tp_etm_write(walk->rows, &walk->origin, element);
}

/* Position */

static inline void go_to(struct tp_etm_walk *walk, uint64_t location)
{
    walk->location = location;
    walk->node = tp_etm_node_at(graph_of(walk), &walk->origin.view, location);
}

/* Bypasses the cache of recent addresses, since the caller is about to link this successor. */
static void step_to(struct tp_etm_walk *walk, uint64_t location)
{
    walk->location = location;
    walk->node = tp_etm_look_up(graph_of(walk), &walk->origin.view, location);
}

static inline void take_address(struct tp_etm_walk *walk, uint64_t location)
{
    walk->location = location;
    walk->node = TP_ETM_UNRESOLVED;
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

static void report_unknown_code(struct tp_etm_walk *walk, uint64_t address, uint32_t binary,
                                enum tp_etm_gap_cause cause)
{
    report_gap(walk,
               (struct tp_etm_element){.reason = TP_ETM_ELEMENT_MISSING_CODE, .address = address});
    walk->wait = TP_ETM_LACKS_CODE;
    walk->missing_binary = binary;
    summary_of(walk, binary)->gaps++;
    graph_of(walk)->code.binaries.items[binary].gaps[cause]++;
}

static void report_missing_code(struct tp_etm_walk *walk, uint64_t address)
{
    struct tp_etm_code *code = &graph_of(walk)->code;
    uint32_t index = tp_etm_code_find(code, walk->origin.view.space, address);
    const struct tp_etm_region *region = tp_etm_region_at(code, index);
    bool is_patched = tp_etm_next_patch(&code->layout, region, address) <= address;

    report_unknown_code(walk, address, region->binary, is_patched ? TP_ETM_PATCHED : region->cause);
}

static void report_wrong_code(struct tp_etm_walk *walk, uint64_t address, const char *symptom)
{
    tp_lose_because(losses_of(walk), &wrong_code, 1, "%s at 0x%" PRIx64, symptom, address);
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

/* Works out where the next range starts. Returns false if the address is unknown; otherwise sets
 * `location`, and the node unless there is no code there. */
static bool find_start(struct tp_etm_walk *walk)
{
    if (walk->node == TP_ETM_NO_ADDRESS && walk->wait == TP_ETM_MAY_RETURN)
        pop_return(walk);
    if (walk->node == TP_ETM_NO_ADDRESS || !walk->has_context)
        return false;
    if (walk->node == TP_ETM_UNRESOLVED)
        go_to(walk, walk->location);
    else
        walk->location = graph_of(walk)->nodes.items[walk->node].location;
    return true;
}

/* Ranges */

static void add_range(struct tp_etm_walk *walk, const struct tp_etm_range *range, bool taken)
{
    struct tp_etm_rows *rows = walk->rows;
    struct tp_etm_summary *summary = summary_of(walk, rows->graph.outputs.items[walk->node].binary);

    summary->ranges++;
    summary->instructions += range->instructions;
    if (rows->run_size == TP_ETM_RUN_SIZE)
        tp_etm_end_run(rows, &walk->origin);
    rows->run[rows->run_size++] =
        tp_etm_block_for(&rows->graph, &walk->origin.view, walk->node, range, taken);
}

/* If a range could not be read to its end, this reports it and returns true. */
static bool is_cut_short(struct tp_etm_walk *walk, const struct tp_etm_range *range)
{
    if (range->stop == TP_ETM_AT_LENGTH_LIMIT) {
        report_wrong_code(walk, tp_etm_address_of(walk->location),
                          "a range past the limit of 65536 instructions");
    } else if (range->stop == TP_ETM_AT_MISSING_CODE) {
        if (range->instructions > 0)
            add_range(walk, range, false);
        report_missing_code(walk, range->end);
    } else {
        return false;
    }
    return true;
}

/* Reports a range that ends in a waypoint, and moves on. Returns true if the step has no side
 * effect, such as on the return stack, so that next time a link can replace it. */
static bool pass_waypoint(struct tp_etm_walk *walk, const struct tp_etm_range *range, bool atom)
{
    const struct tp_etm_graph *graph = graph_of(walk);
    const struct tp_etm_instruction *last = &range->last;
    uint32_t region = graph->nodes.items[walk->node].region;
    uint64_t following = range->end | (walk->location & 1);
    bool uses_returns = walk->features->has_return_stack;
    bool pushes = uses_returns && last->type == TP_INSTRUCTION_CALL;

    add_range(walk, range, atom);
    if (!atom || !tp_etm_is_branch(last->type)) {
        step_to(walk, following);
        return true;
    }
    if (pushes)
        push_return(&walk->returns, following);
    if (last->indirect) {
        walk->node = TP_ETM_NO_ADDRESS;
        walk->wait = uses_returns ? TP_ETM_MAY_RETURN : TP_ETM_AWAITS_ADDRESS;
        return !uses_returns;
    }
    if (!tp_etm_knows_target(&graph->code.layout, region, range->end - last->size)) {
        report_unknown_code(walk, 0, tp_etm_region_at(&graph->code, region)->binary,
                            TP_ETM_UNRELOCATED);
        return false;
    }
    step_to(walk, last->target);
    return !pushes;
}

/* Follows one atom by reading the code, and links the successor for the next time. */
static void follow_atom(struct tp_etm_walk *walk, bool atom)
{
    struct tp_etm_graph *graph = graph_of(walk);
    uint32_t node = walk->node;
    struct tp_etm_range range = {.stop = TP_ETM_AT_MISSING_CODE,
                                 .end = tp_etm_address_of(walk->location)};

    if (node != TP_ETM_UNRESOLVED)
        range = tp_etm_range_of(graph, &walk->origin.view, node);
    if (!is_cut_short(walk, &range)) {
        if (pass_waypoint(walk, &range, atom))
            tp_etm_link(graph, node, atom, walk->node);
    } else if (walk->wait == TP_ETM_LACKS_CODE) {
        summary_of(walk, walk->missing_binary)->lost_ranges++;
    }
}

/* The inner loop of the decoder. Returns how many atoms it could take. */
static inline unsigned follow_links(struct tp_etm_walk *walk, uint64_t atoms, unsigned count)
{
    struct tp_etm_rows *rows = walk->rows;
    const struct tp_etm_successors *successors = rows->graph.successors.items;
    const struct tp_etm_node_output *outputs = rows->graph.outputs.items;
    struct tp_etm_summary *summary = summary_of(walk, outputs[walk->node].binary);
    uint64_t *run = rows->run + rows->run_size;
    uint64_t instructions = 0;
    uint32_t node = walk->node;
    unsigned done = 0;

    for (; done < count; done++, atoms >>= 1) {
        uint32_t next = successors[node].nodes[atoms & 1];

        if (TP_UNLIKELY(next == TP_ETM_UNRESOLVED))
            break;
        run[done] = outputs[node].blocks[atoms & 1];
        instructions += outputs[node].instructions;
        node = next;
    }
    walk->node = node;
    rows->run_size += done;
    summary->ranges += done; /* no link leads out of its binary */
    summary->instructions += instructions;
    return done;
}

static void lose_atoms(struct tp_etm_walk *walk, unsigned count)
{
    if (walk->wait == TP_ETM_LACKS_CODE)
        summary_of(walk, walk->missing_binary)->lost_ranges += count;
    else
        tp_lose(losses_of(walk), &unplaced_atoms, count);
}

/* Follows atoms of which the first has no linked successor. */
static void follow_unlinked(struct tp_etm_walk *walk, uint64_t atoms, unsigned count)
{
    while (count > 0 && find_start(walk)) {
        follow_atom(walk, atoms & 1);

        unsigned done = follow_links(walk, atoms >> 1, count - 1);

        atoms = atoms >> 1 >> done;
        count -= 1 + done;
    }
    lose_atoms(walk, count);
}

static inline void take_atoms(struct tp_etm_walk *walk, uint64_t atoms, unsigned count)
{
    if (TP_UNLIKELY(walk->rows->run_size + count > TP_ETM_RUN_SIZE))
        tp_etm_end_run(walk->rows, &walk->origin);

    unsigned done = follow_links(walk, atoms, count);

    if (TP_UNLIKELY(done < count))
        follow_unlinked(walk, atoms >> done, count - done);
}

void tp_etm_walk_atom_runs(struct tp_etm_walk *walk, const struct tp_etm_atom_run *atom_runs,
                           size_t count, uint64_t end_offset)
{
    for (const struct tp_etm_atom_run *atom_run = atom_runs; atom_run < atom_runs + count;
         atom_run++) {
        walk->offset = end_offset - atom_run->bytes_left;
        take_atoms(walk, atom_run->atoms, atom_run->atom_count);
        if (atom_run->has_address)
            take_address(walk, atom_run->location);
    }
}

static struct tp_etm_range read_on(struct tp_etm_walk *walk, struct tp_etm_bounds bounds)
{
    return tp_etm_read(graph_of(walk), &walk->origin.view, walk->location, bounds);
}

/* The current range ends at the return address. The handler's address comes later. */
static void follow_exception(struct tp_etm_walk *walk, const struct tp_etm_packet *element)
{
    uint64_t address = tp_etm_address_of(element->location);
    bool is_tail_chain = walk->features->is_m_profile && address == tail_chain;

    if (element->is_also_target)
        take_address(walk, element->location);
    if (find_start(walk) && !is_tail_chain && tp_etm_address_of(walk->location) < address) {
        struct tp_etm_range range =
            read_on(walk, (struct tp_etm_bounds){TP_ETM_AT_BOUND, address, UINT64_MAX});

        if (!is_cut_short(walk, &range)) {
            add_range(walk, &range, false);
            go_to(walk, range.end | (walk->location & 1));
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
    struct tp_etm_range range = {0};

    if (find_start(walk) && walk->location <= source) {
        range = read_on(walk, through_source);
        if (!is_cut_short(walk, &range) && range.end - range.last.size != address)
            report_wrong_code(walk, address, "a branch inside an instruction");
    }
    if (!walk->has_context)
        return;
    if (walk->node == TP_ETM_NO_ADDRESS || range.instructions == 0) {
        take_address(walk, source);
        range = read_on(walk, through_source);
        if (is_cut_short(walk, &range) || range.instructions == 0)
            return;
    }
    range.stop = TP_ETM_AT_WAYPOINT;
    pass_waypoint(walk, &range, true);
}

/* The unit gives only a count and where it led, so the path is known only if it cannot fork. */
static void follow_q(struct tp_etm_walk *walk, const struct tp_etm_packet *element)
{
    const struct tp_etm_bounds bounds = {TP_ETM_AT_BRANCH, UINT64_MAX, element->value};
    bool has_start = find_start(walk);
    struct tp_etm_range range = has_start ? read_on(walk, bounds) : (struct tp_etm_range){0};
    bool falls_through = range.end == tp_etm_address_of(element->location);

    if (range.instructions > 0 && range.instructions == element->value &&
        (range.stop == TP_ETM_AT_BRANCH || falls_through)) {
        add_range(walk, &range, !falls_through);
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
    walk->node = TP_ETM_NO_ADDRESS;
    walk->wait = TP_ETM_AWAITS_ADDRESS;
    clear_returns(walk, false);
}

void tp_etm_walk_pause(struct tp_etm_walk *walk)
{
    tp_etm_end_run(walk->rows, &walk->origin);
    if (walk->node > TP_ETM_NO_ADDRESS) {
        walk->location = graph_of(walk)->nodes.items[walk->node].location;
        walk->node = TP_ETM_UNRESOLVED;
    }
}
