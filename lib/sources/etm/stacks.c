#include "sources/etm/stacks.h"

static const struct tp_cause too_deep = {
    .name = "etm_deep_calls",
    .severity = TP_NOTE,
    .message = "{#call} {is|are} missing from the stacks, which reached their limit of depth.",
};

/* What happened to a thread since its last range. Its effect on the stack is known only from the
 * next address. Of two values, the later in this list applies. */
enum pending { IN_STEP, IN_EXCEPTION, RETURNED, RETURNED_FROM_EXCEPTION, AFTER_GAP, AFTER_LOSS };

/* No instruction has an odd address. */
#define NOWHERE UINT64_MAX

struct caller {
    uint64_t resumes_at;
    uint32_t callsite;
    uint16_t depth; /* callers in that call site */
    enum { CALL, EXCEPTION, GAP } type;
};

struct thread {
    TP_VEC(struct caller) callers;
    uint32_t running;      /* the call site that an exception would interrupt */
    uint64_t next_address; /* where it goes on, if the code says so */
    enum pending pending;
    uint32_t chunk; /* in which it last ran */
};

struct block_frames {
    uint32_t leaf; /* 0 until the block runs */
    uint32_t call;
};

struct builder {
    uint32_t event_id;
    bool is_counted;                    /* an earlier frame-intern has counted these ranges */
    TP_VEC(struct block_frames) frames; /* by block */
    struct tp_map numbers; /* from a unit and a thread id to an index in `threads`, plus 1 */
    TP_VEC(struct thread) threads;

    /* A gap also affects the next thread that runs on the unit. This is by configuration. */
    TP_VEC(enum pending) units;
};

/* One thread's stack */

static struct caller top_of(const struct thread *thread)
{
    return thread->callers.count > 0 ? TP_LAST(&thread->callers) : (struct caller){.type = GAP};
}

static void push(struct thread *thread, struct caller caller)
{
    struct caller *callers = thread->callers.items;

    /* Calls that never return are forgotten, oldest first. */
    if (thread->callers.count == 2 * (size_t)TP_MAX_ETM_STACK_DEPTH) {
        memcpy(callers, callers + TP_MAX_ETM_STACK_DEPTH, TP_MAX_ETM_STACK_DEPTH * sizeof *callers);
        thread->callers.count = TP_MAX_ETM_STACK_DEPTH;
    }
    TP_PUSH(&thread->callers, caller);
}

/* Makes `callsite`, which is one frame below the top, a caller. */
static void open_caller(struct thread *thread, struct tp_stacks *stacks, struct caller caller)
{
    struct caller top = top_of(thread);

    caller.depth = top.depth + 1;
    if (top.depth == TP_MAX_ETM_STACK_DEPTH) {
        caller.callsite = top.callsite;
        caller.depth = top.depth;
        tp_lose(&stacks->stream->losses, &too_deep, 1);
    }
    push(thread, caller);
    thread->running = caller.callsite;
}

static void resume(struct thread *thread, size_t index)
{
    thread->running = thread->callers.items[index].callsite;
    thread->callers.count = index;
}

static bool resume_at(struct thread *thread, uint64_t address)
{
    for (size_t index = thread->callers.count; index-- > 0;) {
        if (thread->callers.items[index].resumes_at == address) {
            resume(thread, index);
            return true;
        }
    }
    return false;
}

static void drop_calls(struct thread *thread)
{
    while (top_of(thread).type == CALL)
        thread->callers.count--;
    thread->running = top_of(thread).callsite;
}

/* Updates the stack, now that the thread is seen to continue at `address`. */
static void resolve_pending(struct thread *thread, uint64_t address)
{
    switch (thread->pending) {
    case IN_STEP:
        break;
    case IN_EXCEPTION: /* its handler may not have been traced */
        if (top_of(thread).resumes_at == address)
            resume_at(thread, address);
        break;
    case RETURNED:
        if (!resume_at(thread, address))
            drop_calls(thread);
        break;
    case RETURNED_FROM_EXCEPTION:
        drop_calls(thread);
        if (top_of(thread).type == EXCEPTION)
            resume(thread, thread->callers.count - 1);
        else
            resume_at(thread, address);
        break;
    case AFTER_GAP:
        if (address == thread->next_address || resume_at(thread, address))
            break;
        if (top_of(thread).type != GAP)
            push(thread, (struct caller){.resumes_at = NOWHERE, .type = GAP});
        thread->running = 0;
        break;
    case AFTER_LOSS:
        thread->callers.count = 0;
        thread->running = 0;
        break;
    }
    thread->pending = IN_STEP;
}

static void add_pending(enum pending *pending, enum pending newer)
{
    *pending = TP_MAX(*pending, newer);
}

/* Ranges */

static struct block_frames write_frames(const struct tp_stream *stream,
                                        const struct tp_etm_block *block)
{
    enum tp_mapping_type type = tp_mapping_of(stream, block->mapping)->type;
    bool in_kernel = type == TP_MAPPING_KERNEL || type == TP_MAPPING_MODULE;
    struct tp_frame frame = {.type = in_kernel ? TP_FRAME_KERNEL : TP_FRAME_NATIVE,
                             .mapping = tp_renumbered(stream, TP_KIND_MAPPING, block->mapping),
                             .rel_pc = block->mapping != 0 ? block->rel_pc : block->start};
    struct block_frames frames = {.leaf = tp_intern_frame(stream->out, &frame)};

    frame.rel_pc += block->last - block->start;
    if (block->branch == TP_ETM_BLOCK_CALL && block->taken)
        frames.call = tp_intern_frame(stream->out, &frame);
    return frames;
}

static void follow_branch(struct thread *thread, struct tp_stacks *stacks,
                          const struct tp_etm_block *block, uint32_t call_frame)
{
    thread->next_address = block->indirect ? NOWHERE : block->target;
    if (block->branch == TP_ETM_BLOCK_RETURN) {
        thread->pending = RETURNED;
    } else if (block->branch == TP_ETM_BLOCK_EXCEPTION_RETURN) {
        thread->pending = RETURNED_FROM_EXCEPTION;
    } else if (block->branch == TP_ETM_BLOCK_CALL && block->target != block->end) {
        /* A call to the next instruction only reads the program counter. */
        uint32_t callsite = tp_stacks_child(stacks, top_of(thread).callsite, call_frame);

        open_caller(thread, stacks, (struct caller){block->end, callsite, .type = CALL});
    }
}

static void run_ranges(struct builder *etm, struct thread *thread, struct tp_stacks *stacks,
                       const struct tp_etm_element *element)
{
    struct tp_total total = {
        .thread_id = element->thread_id, .event_id = etm->event_id, .count = 1};

    for (size_t i = 0; i < element->blocks.count; i++) {
        uint32_t id = (uint32_t)element->blocks.items[i];
        const struct tp_etm_block *block = tp_etm_block_of(stacks->stream, id);
        struct block_frames *frames = &etm->frames.items[id];

        if (frames->leaf == 0)
            *frames = write_frames(stacks->stream, block);
        if (thread->pending != IN_STEP)
            resolve_pending(thread, block->start);
        thread->running = tp_stacks_child(stacks, top_of(thread).callsite, frames->leaf);
        thread->next_address = block->end;

        total.callsite = thread->running;
        total.weight = block->instructions;
        tp_totals_add(&stacks->totals, &total);
        if (block->taken)
            follow_branch(thread, stacks, block, frames->call);
    }
}

/* Elements */

/* Each processor has its own unknown thread, and its own idle one. */
static struct thread *thread_of(struct builder *etm, const struct tp_stream *stream,
                                const struct tp_etm_element *element, uint32_t unit)
{
    bool is_per_unit = tp_thread_of(stream, element->thread_id)->tid == 0;
    uint32_t number =
        tp_map_number(&etm->numbers, tp_pair(is_per_unit ? unit : 0, element->thread_id));

    TP_EXTEND(&etm->threads, number);
    return &etm->threads.items[number - 1];
}

static enum pending pending_after(enum tp_etm_element_reason reason)
{
    bool stayed_in_step = reason == TP_ETM_ELEMENT_TRACE_ON ||
                          reason == TP_ETM_ELEMENT_MISSING_CODE ||
                          reason == TP_ETM_ELEMENT_UNKNOWN_PATH;

    return stayed_in_step ? AFTER_GAP : AFTER_LOSS;
}

static void apply_element(struct builder *etm, struct tp_stacks *stacks,
                          const struct tp_etm_element *element)
{
    uint32_t configuration = tp_etm_chunk_of(stacks->stream, element->chunk)->configuration;
    enum pending *unit = &etm->units.items[configuration];
    struct thread *thread = thread_of(etm, stacks->stream, element, configuration);

    if (element->type == TP_ETM_ELEMENT_RANGES || element->type == TP_ETM_ELEMENT_EXCEPTION) {
        add_pending(&thread->pending, thread->chunk != element->chunk ? AFTER_GAP : IN_STEP);
        add_pending(&thread->pending, *unit);
        thread->chunk = element->chunk;
        *unit = IN_STEP;
    }
    switch (element->type) {
    case TP_ETM_ELEMENT_RANGES:
        run_ranges(etm, thread, stacks, element);
        break;
    case TP_ETM_ELEMENT_EXCEPTION:
        resolve_pending(thread, element->address);
        open_caller(thread, stacks,
                    (struct caller){element->address, thread->running, .type = EXCEPTION});
        thread->next_address = NOWHERE;
        thread->pending = IN_EXCEPTION;
        break;
    case TP_ETM_ELEMENT_EXCEPTION_RETURN:
        add_pending(&thread->pending, RETURNED_FROM_EXCEPTION);
        break;
    case TP_ETM_ELEMENT_GAP:
        add_pending(&thread->pending, pending_after(element->reason));
        add_pending(unit, pending_after(element->reason));
        break;
    case TP_ETM_ELEMENT_END:
        *unit = IN_STEP;
        break;
    default:
        break;
    }
}

/* The event is written ahead of the first element that is passed on, and marks them as counted. */
static void find_or_write_event(struct builder *etm, const struct tp_stream *stream)
{
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++) {
        if (tp_event_of(stream, id)->type == TP_EVENT_INSTRUCTIONS) {
            etm->event_id = id;
            etm->is_counted = true;
            return;
        }
    }
    etm->event_id = tp_define_event(stream->out, &(struct tp_event){.name = "instructions",
                                                                    .type = TP_EVENT_INSTRUCTIONS,
                                                                    .has_weight = true});
    tp_writer_flush(stream->out);
}

static void apply(void *state, struct tp_stacks *stacks, const struct tp_batch *batch)
{
    struct builder *etm = state;
    const struct tp_stream *stream = stacks->stream;

    if (batch->schema->kind != TP_KIND_ETM_ELEMENT)
        return;
    if (etm->event_id == 0)
        find_or_write_event(etm, stream);
    if (etm->is_counted)
        return;
    TP_EXTEND(&etm->frames, (size_t)stream->defined[TP_KIND_ETM_BLOCK] + 1);
    TP_EXTEND(&etm->units, (size_t)stream->defined[TP_KIND_ETM_CONFIGURATION] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_element element = tp_etm_element_at(batch, row);

        apply_element(etm, stacks, &element);
    }
}

static void deinit(void *state)
{
    struct builder *etm = state;

    for (size_t i = 0; i < etm->threads.count; i++)
        free(etm->threads.items[i].callers.items);
    free(etm->threads.items);
    tp_map_deinit(&etm->numbers);
    free(etm->units.items);
    free(etm->frames.items);
}

const struct tp_stack_builder tp_etm_stack_builder = {
    .kinds = TP_KINDS(ETM_BLOCK) | TP_KINDS(ETM_ELEMENT),
    .keeps = TP_KINDS(ETM_CHUNK) | TP_KINDS(ETM_BLOCK),
    .state_size = sizeof(struct builder),
    .apply = apply,
    .deinit = deinit,
};
