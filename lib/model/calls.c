#include "model/calls.h"

#include "base/platform.h"
#include "model/names.h"

/* Repairs are counted under one stage's name, whichever tool makes them. */
#define STAGE "frame-intern"

#define NO_METHOD UINT32_MAX

enum { ROWS_AT_ONCE = 256, FIRST_STACK_ROOM = 8 };

/* A tree this large is no longer in the cache, and every lookup misses the TLB too. */
enum { MANY_NODES = 1 << 16 };

static const struct tp_cause orphan_exit = {
    .name = "orphan_exit",
    .severity = TP_NOTE,
    .message = "{#exit} {is|are} ignored: {its call|their calls} began before tracing did.",
    .stage = STAGE,
};

/* The same counter becomes a warning if such an exit comes while a call is open, since only lost
 * records explain that. */
static const struct tp_cause stray_exit = {
    .name = "orphan_exit",
    .severity = TP_WARNING,
    .message =
        "{#exit} {is|are} ignored: no open call matches, so the trace has probably lost records.",
    .stage = STAGE,
};

static const struct tp_cause missing_exit = {
    .name = "missing_exit",
    .severity = TP_WARNING,
    .message = "{#call} {has|have} no recorded exit, and {ends with its caller|end with their "
               "callers}. The trace has probably lost records.",
    .stage = STAGE,
};

static const struct tp_cause backward_step = {
    .name = "clock_stepped_back",
    .severity = TP_WARNING,
    .message = "{#record} {goes|go} back in time, and {gets|get} the time of the record before.",
    .stage = STAGE,
};

static const struct tp_cause unfinished_call = {
    .name = "unfinished_call",
    .severity = TP_NOTE,
    .message =
        "{#call} {was|were} still running when the trace ended, and {is|are} marked unfinished.",
    .stage = STAGE,
};

struct spent {
    int64_t wall;
    int64_t cpu;
};

/* A node of a thread's call tree. Adding to the running one needs no lookup, and finding a callee
 * seldom does. Methods with one frame share a node. */
struct tp_call_sum {
    struct spent self;
    int64_t calls;                   /* that have ended */
    struct tp_call_sum *last_callee; /* which is usually the next one too */
    uint32_t last_method;            /* its method, or NO_METHOD */
    uint32_t number;
    uint32_t thread_id;
    uint32_t callsite; /* 0 for a root */
};

/* Totals use the first two fields, and slices all but `sum`. */
struct open_call {
    struct tp_call_sum *sum;
    uint32_t method;
    uint32_t callsite;
    int64_t ts;
    int64_t cpu_ts;
    struct spent self;
};

/* What changes with every record. The loop over one thread's records has it in registers. */
struct position {
    struct open_call *top; /* the running call, or the stack's `bottom` */
    int64_t now;
    int64_t cpu_now;
};

struct tp_call_stack {
    uint32_t thread_id;
    struct position at;
    struct open_call *bottom;  /* stands for no call, so that every call has a caller */
    struct open_call *ceiling; /* the last that there is room for */

    /* How often each method is open among the lowest `counted` calls. Only an exit that misses the
     * top extends it, so that a healthy trace pays nothing and a deep damaged one stays linear. */
    struct tp_map open_counts;
    size_t counted;
};

void tp_calls_add_method(struct tp_calls *calls, struct tp_writer *out,
                         const struct tp_method *method)
{
    calls->name.size = 0;
    tp_append_method_name(&calls->name, method);

    struct tp_frame frame = {
        .name = tp_buffer_string(&calls->name),
        .type = method->class[0] != '\0' ? TP_FRAME_MANAGED : TP_FRAME_OTHER,
        .signature = method->signature,
        .file = method->file,
        .line = method->line,
        .category = method->category,
    };
    TP_EXTEND(&calls->frames, (size_t)method->id + 1);
    calls->frames.items[method->id] = tp_intern_frame(out, &frame);
}

/* Adds the node if it is new. A root has its thread as its label, and any other node its frame. */
static struct tp_call_sum *sum_below(struct tp_calls *calls, uint32_t parent, uint32_t label,
                                     uint32_t thread_id)
{
    uint32_t number = tp_child(&calls->children, parent, label);

    if (number > calls->sums.count) {
        TP_PUSH(&calls->sums, tp_arena_alloc(&calls->arena, sizeof(struct tp_call_sum)));
        *TP_LAST(&calls->sums) = (struct tp_call_sum){
            .last_method = NO_METHOD, .number = number, .thread_id = thread_id};
        if (number == MANY_NODES)
            tp_prefer_huge_pages(64 * TP_MIB);
    }
    return calls->sums.items[number - 1];
}

void tp_calls_add_threads(struct tp_calls *calls, uint32_t highest_id)
{
    TP_EXTEND(&calls->frames, 1); /* method 0 */
    while (calls->threads.count <= highest_id) {
        uint32_t id = (uint32_t)calls->threads.count;
        struct open_call *bottom = TP_NEW(struct open_call);
        struct position start = {.top = bottom, .now = INT64_MIN, .cpu_now = INT64_MIN};

        bottom->sum = sum_below(calls, 0, id, id);
        bottom->method = NO_METHOD; /* so no exit pops it */
        TP_PUSH(&calls->threads,
                (struct tp_call_stack){
                    .thread_id = id, .at = start, .bottom = bottom, .ceiling = bottom});
    }
}

static size_t depth_of(const struct tp_call_stack *stack)
{
    return (size_t)(stack->at.top - stack->bottom);
}

static bool grow(struct tp_call_stack *stack, struct tp_error *err)
{
    size_t depth = depth_of(stack);
    size_t room = TP_MIN(2 * depth + FIRST_STACK_ROOM, TP_MAX_STACK_DEPTH);

    if (depth == TP_MAX_STACK_DEPTH)
        return tp_fail(err, "a stack is deeper than the limit of %d calls", TP_MAX_STACK_DEPTH);
    stack->bottom = tp_resize(stack->bottom, room + 1, sizeof *stack->bottom);
    stack->at.top = stack->bottom + depth;
    stack->ceiling = stack->bottom + room;
    return true;
}

static void count_open(struct tp_call_stack *stack, uint32_t method, int change)
{
    tp_map_set(&stack->open_counts, method,
               tp_map_get(&stack->open_counts, method) + (uint64_t)change);
}

static bool is_open(struct tp_call_stack *stack, uint32_t method)
{
    while (stack->counted < depth_of(stack))
        count_open(stack, stack->bottom[++stack->counted].method, +1);
    return tp_map_get(&stack->open_counts, method) != 0;
}

static void put_slice(const struct tp_call_output *output, const struct tp_call_stack *stack,
                      struct position at, bool unfinished)
{
    const struct open_call *call = at.top;

    tp_put_slice(output->out, &(struct tp_slice){
                                  .ts = call->ts,
                                  .dur = tp_difference(at.now, call->ts),
                                  .self = call->self.wall,
                                  .cpu_ts = call->cpu_ts,
                                  .cpu_dur = tp_difference(at.cpu_now, call->cpu_ts),
                                  .cpu_self = call->self.cpu,
                                  .depth = (uint32_t)(call - stack->bottom - 1),
                                  .thread_id = stack->thread_id,
                                  .event_id = output->event_id,
                                  .callsite = call->callsite,
                                  .unfinished = unfinished,
                              });
}

/* Functions that take `summing` are inlined for each of its values, so the loop never tests it. */
static TP_ALWAYS_INLINE void pop(struct tp_calls *calls, const struct tp_call_output *output,
                                 bool summing, struct tp_call_stack *stack, struct position *at,
                                 bool unfinished)
{
    const struct open_call *call = at->top;

    if (!summing)
        put_slice(output, stack, *at, unfinished);
    else if (TP_UNLIKELY(call->sum->calls++ == 0))
        TP_PUSH(&calls->ended, call->sum);

    if (TP_UNLIKELY(stack->counted > 0) && call == stack->bottom + stack->counted) {
        count_open(stack, call->method, -1);
        stack->counted--;
    }
    at->top--;
}

/* Handles an exit whose method is not the one on top of the stack. */
static void repair(struct tp_calls *calls, const struct tp_call_output *output,
                   struct tp_call_stack *stack, uint32_t method)
{
    bool summing = output->totals_only;

    if (method == 0 ? depth_of(stack) == 0 : !is_open(stack, method)) {
        calls->orphan_exits++;
        calls->has_stray_exit |= depth_of(stack) > 0;
        return;
    }
    while (method != 0 && stack->at.top->method != method) {
        pop(calls, output, summing, stack, &stack->at, false);
        calls->missing_exits++;
    }
    pop(calls, output, summing, stack, &stack->at, false);
}

static void cut_off(struct tp_calls *calls, const struct tp_call_output *output,
                    struct tp_call_stack *stack)
{
    calls->unfinished += depth_of(stack);
    while (depth_of(stack) > 0)
        pop(calls, output, output->totals_only, stack, &stack->at, true);
}

static uint32_t callsite_below(const struct tp_calls *calls, const struct tp_call_output *output,
                               uint32_t caller, uint32_t method)
{
    return tp_callsite_child(output->callsites, output->out, caller, calls->frames.items[method]);
}

static TP_NEVER_INLINE struct tp_call_sum *find_sum(struct tp_calls *calls,
                                                    const struct tp_call_output *output,
                                                    struct tp_call_sum *caller, uint32_t method)
{
    struct tp_call_sum *sum =
        sum_below(calls, caller->number, calls->frames.items[method], caller->thread_id);

    caller->last_callee = sum;
    caller->last_method = method;
    if (sum->callsite == 0)
        sum->callsite = callsite_below(calls, output, caller->callsite, method);
    return sum;
}

static TP_ALWAYS_INLINE void push(struct tp_calls *calls, const struct tp_call_output *output,
                                  bool summing, struct position *at, uint32_t method)
{
    const struct open_call *caller = at->top++;

    if (summing) {
        struct tp_call_sum *sum = caller->sum->last_callee;

        if (TP_UNLIKELY(caller->sum->last_method != method))
            sum = find_sum(calls, output, caller->sum, method);
        at->top->sum = sum;
        at->top->method = method;
        return;
    }
    *at->top = (struct open_call){
        .method = method,
        .callsite = callsite_below(calls, output, caller->callsite, method),
        .ts = at->now,
        .cpu_ts = at->cpu_now,
    };
}

static TP_ALWAYS_INLINE void advance(struct tp_calls *calls, bool summing, struct position *at,
                                     int64_t ts, int64_t cpu_ts)
{
    struct spent *self = summing ? &at->top->sum->self : &at->top->self;

    if (TP_UNLIKELY(ts < at->now || cpu_ts < at->cpu_now)) {
        calls->backward_steps++;
        ts = TP_MAX(at->now, ts);
        cpu_ts = TP_MAX(at->cpu_now, cpu_ts);
    }
    self->wall = tp_sum(self->wall, tp_difference(ts, at->now));
    self->cpu = tp_sum(self->cpu, tp_difference(cpu_ts, at->cpu_now));
    at->now = ts;
    at->cpu_now = cpu_ts;
}

/* Follows rows while they are of this stack's thread and it has room. Returns the next row. */
static TP_ALWAYS_INLINE const struct tp_call *
follow_thread(struct tp_calls *calls, const struct tp_call_output *output, bool summing,
              struct tp_call_stack *stack, const struct tp_call *call, const struct tp_call *end)
{
    struct position at = stack->at;

    for (; call < end && call->thread_id == stack->thread_id; call++) {
        if (call->action == TP_CALL_ENTER) {
            if (TP_UNLIKELY(at.top == stack->ceiling))
                break;
            advance(calls, summing, &at, call->ts, call->cpu_ts);
            push(calls, output, summing, &at, call->method_id);
            continue;
        }
        advance(calls, summing, &at, call->ts, call->cpu_ts);
        if (TP_UNLIKELY(call->action >= TP_CALL_NONE)) {
            stack->at = at;
            if (call->action == TP_CALL_CUT_OFF)
                cut_off(calls, output, stack);
            at = stack->at;
        } else if (TP_UNLIKELY(at.top->method != call->method_id)) {
            stack->at = at;
            repair(calls, output, stack, call->method_id);
            at = stack->at;
        } else {
            pop(calls, output, summing, stack, &at, false);
        }
    }
    stack->at = at;
    return call;
}

static TP_ALWAYS_INLINE bool follow(struct tp_calls *calls, const struct tp_call_output *output,
                                    const struct tp_call *rows, size_t count, struct tp_error *err)
{
    const struct tp_call *end = rows + count;

    for (const struct tp_call *call = rows; call < end;) {
        struct tp_call_stack *stack = &calls->threads.items[call->thread_id];

        if (stack->at.top == stack->ceiling && call->action == TP_CALL_ENTER && !grow(stack, err))
            return false;
        if (output->totals_only)
            call = follow_thread(calls, output, true, stack, call, end);
        else
            call = follow_thread(calls, output, false, stack, call, end);
    }
    return true;
}

bool tp_calls_follow(struct tp_calls *calls, struct tp_call_output output,
                     const struct tp_call *rows, size_t count, struct tp_error *err)
{
    return follow(calls, &output, rows, count, err);
}

void tp_calls_close(struct tp_calls *calls, struct tp_call_output output, struct tp_losses *losses)
{
    for (size_t i = 0; i < calls->threads.count; i++)
        cut_off(calls, &output, &calls->threads.items[i]);
    for (size_t i = 0; i < calls->ended.count; i++) {
        const struct tp_call_sum *sum = calls->ended.items[i];

        tp_put_total(output.out, &(struct tp_total){.thread_id = sum->thread_id,
                                                    .event_id = output.event_id,
                                                    .callsite = sum->callsite,
                                                    .count = sum->calls,
                                                    .weight = sum->self.wall,
                                                    .cpu_time = sum->self.cpu});
    }
    tp_lose(losses, &unfinished_call, calls->unfinished);
    tp_lose(losses, calls->has_stray_exit ? &stray_exit : &orphan_exit, calls->orphan_exits);
    tp_lose(losses, &missing_exit, calls->missing_exits);
    tp_lose(losses, &backward_step, calls->backward_steps);
}

void tp_calls_deinit(struct tp_calls *calls)
{
    for (size_t i = 0; i < calls->threads.count; i++) {
        free(calls->threads.items[i].bottom);
        tp_map_deinit(&calls->threads.items[i].open_counts);
    }
    free(calls->threads.items);
    free(calls->frames.items);
    free(calls->sums.items);
    free(calls->ended.items);
    tp_children_deinit(&calls->children);
    tp_arena_deinit(&calls->arena);
    tp_buffer_deinit(&calls->name);
}

/* Calls that come in a stream */

static struct tp_call_output output_of(const struct tp_calls *calls, struct tp_stacks *stacks)
{
    return (struct tp_call_output){.out = stacks->stream->out,
                                   .callsites = &stacks->callsites,
                                   .totals_only = stacks->totals_only,
                                   .event_id = calls->event_id};
}

static bool find_event(struct tp_calls *calls, const struct tp_stream *stream, struct tp_error *err)
{
    for (uint32_t id = 1; calls->event_id == 0 && id <= stream->defined[TP_KIND_EVENT]; id++) {
        if (tp_event_of(stream, id)->type == TP_EVENT_CALLS)
            calls->event_id = id;
    }
    return calls->event_id != 0 || tp_fail(err, "there are call rows but no event of type calls");
}

void tp_calls_add_methods(struct tp_calls *calls, const struct tp_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_method method = tp_method_at(batch, row);

        tp_calls_add_method(calls, batch->stream->out, &method);
    }
}

static bool follow_and_tell(struct tp_calls *calls, struct tp_stacks *stacks,
                            struct tp_thread_states *states, const struct tp_batch *batch,
                            struct tp_error *err)
{
    const struct tp_call_output output = output_of(calls, stacks);

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_call call = tp_call_at(batch, row);

        if (!follow(calls, &output, &call, 1, err))
            return false;

        const struct open_call *top = calls->threads.items[call.thread_id].at.top;

        tp_thread_states_note_slice(states, call.ts, call.thread_id,
                                    stacks->totals_only ? top->sum->callsite : top->callsite);
    }
    return true;
}

bool tp_calls_apply(struct tp_calls *calls, struct tp_stacks *stacks,
                    struct tp_thread_states *states, const struct tp_batch *batch,
                    struct tp_error *err)
{
    if (!find_event(calls, batch->stream, err))
        return false;
    tp_calls_add_threads(calls, batch->stream->defined[TP_KIND_THREAD]);
    if (states != NULL)
        return follow_and_tell(calls, stacks, states, batch, err);

    for (size_t first = 0; first < batch->count; first += ROWS_AT_ONCE) {
        struct tp_call rows[ROWS_AT_ONCE];
        size_t count = TP_MIN(batch->count - first, ROWS_AT_ONCE);

        for (size_t i = 0; i < count; i++)
            rows[i] = tp_call_at(batch, first + i);
        if (!tp_calls_follow(calls, output_of(calls, stacks), rows, count, err))
            return false;
    }
    return true;
}

void tp_calls_finish(struct tp_calls *calls, struct tp_stacks *stacks)
{
    tp_calls_close(calls, output_of(calls, stacks), &stacks->stream->losses);
}
