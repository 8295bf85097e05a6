#include "sinks/autofdo/flow.h"

/* Handlers nest only a few deep, so this is reached only if exceptions never return. */
enum { MOST_INTERRUPTED = 8 };

/* The stretch that a thread is running. Neither it nor the branch that ends it is counted yet. */
struct position {
    uint32_t jump;
    uint32_t last; /* 0 if nothing has run */
    bool is_taken;
    uint64_t resumes_at; /* while an exception holds it up */
};

struct tp_fdo_thread {
    struct position running;
    struct position interrupted[MOST_INTERRUPTED]; /* the oldest first */
    size_t interrupted_count;
    uint32_t chunk;
    bool is_in_step; /* no trace is missing since its last block */
};

static uint32_t count_jump(struct tp_fdo_flow *flow, uint32_t from, uint32_t to)
{
    uint32_t number = tp_map_number(&flow->jump_numbers, tp_pair(from, to));

    if (number > flow->jumps.count)
        TP_PUSH(&flow->jumps, (struct tp_fdo_jump){.from = from, .to = to});
    flow->jumps.items[number - 1].count++;
    return number - 1;
}

static void count_stretch(struct tp_fdo_flow *flow, const struct position *position)
{
    uint32_t number =
        tp_map_number(&flow->stretch_numbers, tp_pair(position->jump, position->last));

    if (number > flow->stretches.count)
        TP_PUSH(&flow->stretches,
                (struct tp_fdo_stretch){.jump = position->jump, .last = position->last});
    flow->stretches.items[number - 1].count++;
}

/* Counts a position after which the trace does not show what ran. */
static void abandon(struct tp_fdo_flow *flow, struct position *position)
{
    if (position->last != 0)
        count_stretch(flow, position);
    if (position->is_taken)
        count_jump(flow, position->last, 0);
    *position = (struct position){0};
}

static void abandon_interrupted(struct tp_fdo_flow *flow, struct tp_fdo_thread *thread, size_t kept)
{
    while (thread->interrupted_count > kept)
        abandon(flow, &thread->interrupted[--thread->interrupted_count]);
}

static bool goes_on_at(const struct tp_stream *stream, const struct tp_fdo_thread *thread,
                       uint64_t address)
{
    const struct tp_etm_block *last = tp_etm_block_of(stream, thread->running.last);

    if (thread->running.last == 0 || last->branch == TP_ETM_BLOCK_EXCEPTION_RETURN)
        return false;
    if (!last->taken)
        return address == last->end;
    return last->indirect ? thread->is_in_step : address == last->target;
}

/* Finds what the thread continues with, now that it is seen at `address`. */
static void arrive(struct tp_fdo_flow *flow, const struct tp_stream *stream,
                   struct tp_fdo_thread *thread, uint64_t address)
{
    if (goes_on_at(stream, thread, address))
        return;
    abandon(flow, &thread->running);
    for (size_t index = thread->interrupted_count; index-- > 0;) {
        if (thread->interrupted[index].resumes_at == address) {
            abandon_interrupted(flow, thread, index + 1);
            thread->running = thread->interrupted[--thread->interrupted_count];
            return;
        }
    }
}

/* BOLT does not treat an exception as a branch, so the stretch continues after it. */
static void interrupt(struct tp_fdo_flow *flow, const struct tp_stream *stream,
                      struct tp_fdo_thread *thread, uint64_t return_address)
{
    arrive(flow, stream, thread, return_address);
    if (thread->running.last == 0)
        return;
    if (thread->interrupted_count == MOST_INTERRUPTED) {
        abandon(flow, &thread->interrupted[0]);
        memmove(thread->interrupted, thread->interrupted + 1,
                --thread->interrupted_count * sizeof *thread->interrupted);
    }
    thread->running.resumes_at = return_address;
    thread->interrupted[thread->interrupted_count++] = thread->running;
    thread->running = (struct position){0};
}

static void run_blocks(struct tp_fdo_flow *flow, const struct tp_stream *stream,
                       struct tp_fdo_thread *thread, struct tp_numbers blocks)
{
    struct position *running = &thread->running;
    bool may_have_moved = true;

    for (size_t i = 0; i < blocks.count; i++) {
        uint32_t id = (uint32_t)blocks.items[i];
        const struct tp_etm_block *block = tp_etm_block_of(stream, id);

        if (may_have_moved)
            arrive(flow, stream, thread, block->start);
        if (running->is_taken)
            count_stretch(flow, running);
        if (running->is_taken || running->last == 0)
            running->jump = count_jump(flow, running->last, id);
        running->last = id;
        running->is_taken = block->taken;
        thread->is_in_step = true;
        may_have_moved = block->branch == TP_ETM_BLOCK_EXCEPTION_RETURN;
    }
}

/* Each trace unit has its own unknown thread, and its own idle one. */
static struct tp_fdo_thread *thread_of(struct tp_fdo_flow *flow, const struct tp_stream *stream,
                                       const struct tp_etm_element *element)
{
    bool is_per_unit = tp_thread_of(stream, element->thread_id)->tid == 0;
    uint32_t unit = is_per_unit ? tp_etm_chunk_of(stream, element->chunk)->configuration : 0;
    uint32_t number = tp_map_number(&flow->thread_numbers, tp_pair(unit, element->thread_id));

    TP_EXTEND(&flow->threads, number);
    return &flow->threads.items[number - 1];
}

void tp_fdo_flow_follow(struct tp_fdo_flow *flow, const struct tp_stream *stream,
                        const struct tp_etm_element *element)
{
    struct tp_fdo_thread *thread = thread_of(flow, stream, element);

    if (element->type == TP_ETM_ELEMENT_GAP || element->chunk != thread->chunk)
        thread->is_in_step = false;
    thread->chunk = element->chunk;
    if (element->type == TP_ETM_ELEMENT_RANGES)
        run_blocks(flow, stream, thread, element->blocks);
    else if (element->type == TP_ETM_ELEMENT_EXCEPTION)
        interrupt(flow, stream, thread, element->address);
}

void tp_fdo_flow_finish(struct tp_fdo_flow *flow)
{
    for (size_t i = 0; i < flow->threads.count; i++) {
        abandon(flow, &flow->threads.items[i].running);
        abandon_interrupted(flow, &flow->threads.items[i], 0);
    }
}

void tp_fdo_flow_deinit(struct tp_fdo_flow *flow)
{
    free(flow->jumps.items);
    free(flow->stretches.items);
    tp_map_deinit(&flow->jump_numbers);
    tp_map_deinit(&flow->stretch_numbers);
    tp_map_deinit(&flow->thread_numbers);
    free(flow->threads.items);
}
