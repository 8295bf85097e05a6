#include "filters/intern/traced.h"

static const struct tp_cause too_deep = {
    .name = "etm_deep_calls",
    .severity = TP_NOTE,
    .message = "{#call} {is|are} missing from the stacks, which reached their limit of depth.",
};

/* What the next address has to settle. A later one outranks an earlier one. */
enum doubt { NO_DOUBT, IN_EXCEPTION, RETURNED, RETURNED_FROM_EXCEPTION, AFTER_GAP, AFTER_LOSS };

/* No instruction has an odd address. */
#define NOWHERE UINT64_MAX

struct caller {
    uint64_t resumes_at;
    uint32_t callsite;
    uint16_t depth; /* callers in that call site */
    enum { CALL, EXCEPTION, GAP } type;
};

struct tp_traced_thread {
    TP_VEC(struct caller) callers;
    uint32_t running;      /* the call site that an exception would interrupt */
    uint64_t next_address; /* where it goes on, if the code says so */
    enum doubt doubt;
    uint32_t chunk; /* in which it last ran */
};

/* A gap concerns the thread that runs next as well as the one that ran. */
struct tp_traced_unit {
    enum doubt doubt;
};

struct tp_traced_frames {
    uint32_t leaf; /* 0 until the block runs */
    uint32_t call;
};

/* One thread's stack */

static struct caller top_of(const struct tp_traced_thread *thread)
{
    return thread->callers.count > 0 ? TP_LAST(&thread->callers) : (struct caller){.type = GAP};
}

static void push(struct tp_traced_thread *thread, struct caller caller)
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
static void open_caller(struct tp_traced_thread *thread, struct tp_stacks *stacks,
                        struct caller caller)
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

static void resume(struct tp_traced_thread *thread, size_t index)
{
    thread->running = thread->callers.items[index].callsite;
    thread->callers.count = index;
}

static bool resume_at(struct tp_traced_thread *thread, uint64_t address)
{
    for (size_t index = thread->callers.count; index-- > 0;) {
        if (thread->callers.items[index].resumes_at == address) {
            resume(thread, index);
            return true;
        }
    }
    return false;
}

static void drop_calls(struct tp_traced_thread *thread)
{
    while (top_of(thread).type == CALL)
        thread->callers.count--;
    thread->running = top_of(thread).callsite;
}

/* The thread is seen at `address`. */
static void settle(struct tp_traced_thread *thread, uint64_t address)
{
    switch (thread->doubt) {
    case NO_DOUBT:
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
    thread->doubt = NO_DOUBT;
}

static void raise_doubt(enum doubt *doubt, enum doubt newer)
{
    *doubt = TP_MAX(*doubt, newer);
}

/* Ranges */

static struct tp_traced_frames write_frames(const struct tp_stream *stream,
                                            const struct tp_etm_block *block)
{
    enum tp_mapping_type type = tp_mapping_of(stream, block->mapping)->type;
    bool in_kernel = type == TP_MAPPING_KERNEL || type == TP_MAPPING_MODULE;
    struct tp_frame frame = {.type = in_kernel ? TP_FRAME_KERNEL : TP_FRAME_NATIVE,
                             .mapping = tp_renumbered(stream, TP_KIND_MAPPING, block->mapping),
                             .rel_pc = block->mapping != 0 ? block->rel_pc : block->start};
    struct tp_traced_frames frames = {.leaf = tp_intern_frame(stream->out, &frame)};

    frame.rel_pc += block->last - block->start;
    if (block->branch == TP_ETM_BLOCK_CALL && block->taken)
        frames.call = tp_intern_frame(stream->out, &frame);
    return frames;
}

static void follow_branch(struct tp_traced_thread *thread, struct tp_stacks *stacks,
                          const struct tp_etm_block *block, uint32_t call_frame)
{
    thread->next_address = block->indirect ? NOWHERE : block->target;
    if (block->branch == TP_ETM_BLOCK_RETURN) {
        thread->doubt = RETURNED;
    } else if (block->branch == TP_ETM_BLOCK_EXCEPTION_RETURN) {
        thread->doubt = RETURNED_FROM_EXCEPTION;
    } else if (block->branch == TP_ETM_BLOCK_CALL && block->target != block->end) {
        /* A call to the next instruction only reads the program counter. */
        uint32_t callsite = tp_stacks_child(stacks, top_of(thread).callsite, call_frame);

        open_caller(thread, stacks, (struct caller){block->end, callsite, .type = CALL});
    }
}

static void run_ranges(struct tp_traced *traced, struct tp_traced_thread *thread,
                       struct tp_stacks *stacks, const struct tp_etm_element *element)
{
    struct tp_total total = {
        .thread_id = element->thread_id, .event_id = traced->event_id, .count = 1};

    for (size_t i = 0; i < element->blocks.count; i++) {
        uint32_t id = (uint32_t)element->blocks.items[i];
        const struct tp_etm_block *block = tp_etm_block_of(stacks->stream, id);
        struct tp_traced_frames *frames = &traced->frames.items[id];

        if (frames->leaf == 0)
            *frames = write_frames(stacks->stream, block);
        if (thread->doubt != NO_DOUBT)
            settle(thread, block->start);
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
static struct tp_traced_thread *thread_of(struct tp_traced *traced, const struct tp_stream *stream,
                                          const struct tp_etm_element *element, uint32_t unit)
{
    bool is_per_unit = tp_thread_of(stream, element->thread_id)->tid == 0;
    uint32_t number =
        tp_map_number(&traced->numbers, tp_pair(is_per_unit ? unit : 0, element->thread_id));

    TP_EXTEND(&traced->threads, number);
    return &traced->threads.items[number - 1];
}

static enum doubt doubt_after(enum tp_etm_element_reason reason)
{
    bool stayed_in_step = reason == TP_ETM_ELEMENT_TRACE_ON ||
                          reason == TP_ETM_ELEMENT_MISSING_CODE ||
                          reason == TP_ETM_ELEMENT_UNKNOWN_PATH;

    return stayed_in_step ? AFTER_GAP : AFTER_LOSS;
}

static void apply_element(struct tp_traced *traced, struct tp_stacks *stacks,
                          const struct tp_etm_element *element)
{
    uint32_t configuration = tp_etm_chunk_of(stacks->stream, element->chunk)->configuration;
    struct tp_traced_unit *unit = &traced->units.items[configuration];
    struct tp_traced_thread *thread = thread_of(traced, stacks->stream, element, configuration);

    if (element->type == TP_ETM_ELEMENT_RANGES || element->type == TP_ETM_ELEMENT_EXCEPTION) {
        raise_doubt(&thread->doubt, thread->chunk != element->chunk ? AFTER_GAP : NO_DOUBT);
        raise_doubt(&thread->doubt, unit->doubt);
        thread->chunk = element->chunk;
        unit->doubt = NO_DOUBT;
    }
    switch (element->type) {
    case TP_ETM_ELEMENT_RANGES:
        run_ranges(traced, thread, stacks, element);
        break;
    case TP_ETM_ELEMENT_EXCEPTION:
        settle(thread, element->address);
        open_caller(thread, stacks,
                    (struct caller){element->address, thread->running, .type = EXCEPTION});
        thread->next_address = NOWHERE;
        thread->doubt = IN_EXCEPTION;
        break;
    case TP_ETM_ELEMENT_EXCEPTION_RETURN:
        raise_doubt(&thread->doubt, RETURNED_FROM_EXCEPTION);
        break;
    case TP_ETM_ELEMENT_GAP:
        raise_doubt(&thread->doubt, doubt_after(element->reason));
        raise_doubt(&unit->doubt, doubt_after(element->reason));
        break;
    case TP_ETM_ELEMENT_END:
        unit->doubt = NO_DOUBT;
        break;
    default:
        break;
    }
}

/* The event is written ahead of the first element that is passed on, and marks them as counted. */
static void find_or_write_event(struct tp_traced *traced, const struct tp_stream *stream)
{
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++) {
        if (tp_event_of(stream, id)->type == TP_EVENT_INSTRUCTIONS) {
            traced->event_id = id;
            traced->is_resolved = true;
            return;
        }
    }
    traced->event_id =
        tp_define_event(stream->out, &(struct tp_event){.name = "instructions",
                                                        .type = TP_EVENT_INSTRUCTIONS,
                                                        .has_weight = true});
    tp_writer_flush(stream->out);
}

void tp_traced_apply(struct tp_traced *traced, struct tp_stacks *stacks,
                     const struct tp_batch *batch)
{
    const struct tp_stream *stream = stacks->stream;

    if (traced->event_id == 0)
        find_or_write_event(traced, stream);
    if (traced->is_resolved)
        return;
    TP_EXTEND(&traced->frames, (size_t)stream->defined[TP_KIND_ETM_BLOCK] + 1);
    TP_EXTEND(&traced->units, (size_t)stream->defined[TP_KIND_ETM_CONFIGURATION] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_element element = tp_etm_element_at(batch, row);

        apply_element(traced, stacks, &element);
    }
}

void tp_traced_deinit(struct tp_traced *traced)
{
    for (size_t i = 0; i < traced->threads.count; i++)
        free(traced->threads.items[i].callers.items);
    free(traced->threads.items);
    tp_map_deinit(&traced->numbers);
    free(traced->units.items);
    free(traced->frames.items);
}
