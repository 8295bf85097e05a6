#include "profile/calls.h"

#include "profile/names.h"

static const struct tp_cause orphan_exit = {
    .name = "orphan_exit",
    .severity = TP_WARNING,
    .message = "exits that match no open call, as when tracing starts in mid-call",
};

static const struct tp_cause missing_exit = {
    .name = "missing_exit",
    .severity = TP_WARNING,
    .message = "calls with no exit, closed with their caller",
};

static const struct tp_cause backward_step = {
    .name = "clock_stepped_back",
    .severity = TP_WARNING,
    .message = "records whose clock steps back, given the time of the one before",
};

static const struct tp_cause unfinished_call = {
    .name = "unfinished_call",
    .severity = TP_NOTE,
    .message = "calls still open at the end, closed at their thread's last record",
};

struct open_call {
    uint32_t method;
    uint32_t callsite;
    int64_t ts;
    int64_t cpu_ts;
    int64_t in_callees;
    int64_t cpu_in_callees;
};

struct tp_call_stack {
    TP_VEC(struct open_call) calls;
    bool started;
    int64_t now;
    int64_t cpu_now;

    /* How often each method is open among the lowest `counted` calls. Only an exit that misses the
     * top extends it, so that a healthy trace pays nothing and a deep damaged one stays linear. */
    struct tp_map open_counts;
    size_t counted;
};

void tp_calls_add_methods(struct tp_calls *calls, const struct tp_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_method method = tp_method_at(batch, row);

        calls->name.size = 0;
        tp_append_method_name(&calls->name, &method);

        struct tp_frame frame = {
            .name = tp_buffer_string(&calls->name),
            .type = method.class[0] != '\0' ? TP_FRAME_MANAGED : TP_FRAME_OTHER,
            .signature = method.signature,
            .file = method.file,
            .line = method.line,
            .category = method.category,
        };
        TP_EXTEND(&calls->frames, (size_t)method.id + 1);
        calls->frames.items[method.id] = tp_intern_frame(batch->stream->out, &frame);
    }
}

static void count_open(struct tp_call_stack *stack, uint32_t method, int change)
{
    tp_map_set(&stack->open_counts, method,
               tp_map_get(&stack->open_counts, method) + (uint64_t)change);
}

static bool is_open(struct tp_call_stack *stack, uint32_t method)
{
    while (stack->counted < stack->calls.count)
        count_open(stack, stack->calls.items[stack->counted++].method, +1);
    return tp_map_get(&stack->open_counts, method) != 0;
}

static TP_ALWAYS_INLINE void pop(const struct tp_calls *calls, struct tp_stacks *stacks,
                                 uint32_t thread_id, bool unfinished)
{
    struct tp_call_stack *stack = &calls->threads.items[thread_id];
    size_t depth = --stack->calls.count;
    const struct open_call *call = &stack->calls.items[depth];
    int64_t dur = tp_difference(stack->now, call->ts);
    int64_t cpu_dur = tp_difference(stack->cpu_now, call->cpu_ts);
    struct tp_slice slice = {
        .ts = call->ts,
        .dur = dur,
        .self = tp_difference(dur, call->in_callees),
        .cpu_ts = call->cpu_ts,
        .cpu_dur = cpu_dur,
        .cpu_self = tp_difference(cpu_dur, call->cpu_in_callees),
        .depth = (uint32_t)depth,
        .thread_id = thread_id,
        .event_id = calls->event_id,
        .callsite = call->callsite,
        .unfinished = unfinished,
    };

    if (depth > 0) {
        struct open_call *caller = &stack->calls.items[depth - 1];

        caller->in_callees = tp_sum(caller->in_callees, dur);
        caller->cpu_in_callees = tp_sum(caller->cpu_in_callees, cpu_dur);
    }
    if (TP_UNLIKELY(stack->counted > depth)) {
        count_open(stack, call->method, -1);
        stack->counted = depth;
    }
    if (stacks->totals_only) {
        struct tp_total total = tp_slice_weight(&slice);

        tp_totals_add(&stacks->totals, &total);
    } else {
        tp_put_slice(stacks->stream->out, &slice);
    }
}

/* Pops the calls above the topmost one of `method`. Returns false if there is none. */
static bool uncover(struct tp_calls *calls, struct tp_stacks *stacks, uint32_t thread_id,
                    uint32_t method)
{
    struct tp_call_stack *stack = &calls->threads.items[thread_id];

    if (method == 0 ? stack->calls.count == 0 : !is_open(stack, method)) {
        calls->orphan_exits++;
        return false;
    }
    while (method != 0 && TP_LAST(&stack->calls).method != method) {
        pop(calls, stacks, thread_id, false);
        calls->missing_exits++;
    }
    return true;
}

static void push(const struct tp_calls *calls, struct tp_stacks *stacks,
                 struct tp_call_stack *stack, uint32_t method)
{
    uint32_t caller = stack->calls.count > 0 ? TP_LAST(&stack->calls).callsite : 0;
    struct open_call call = {
        .method = method,
        .callsite = tp_stacks_child(stacks, caller, calls->frames.items[method]),
        .ts = stack->now,
        .cpu_ts = stack->cpu_now,
    };

    TP_PUSH(&stack->calls, call);
}

static void advance(struct tp_calls *calls, struct tp_call_stack *stack, const struct tp_call *call)
{
    if (TP_UNLIKELY(stack->started && (call->ts < stack->now || call->cpu_ts < stack->cpu_now))) {
        calls->backward_steps++;
        stack->now = TP_MAX(stack->now, call->ts);
        stack->cpu_now = TP_MAX(stack->cpu_now, call->cpu_ts);
        return;
    }
    stack->started = true;
    stack->now = call->ts;
    stack->cpu_now = call->cpu_ts;
}

static bool find_event(struct tp_calls *calls, const struct tp_stream *stream, struct tp_error *err)
{
    for (uint32_t id = 1; calls->event_id == 0 && id <= stream->defined[TP_KIND_EVENT]; id++) {
        if (tp_event_of(stream, id)->type == TP_EVENT_CALLS)
            calls->event_id = id;
    }
    return calls->event_id != 0 || tp_fail(err, "there are call rows but no event of type calls");
}

bool tp_calls_apply(struct tp_calls *calls, struct tp_stacks *stacks, const struct tp_batch *batch,
                    struct tp_error *err)
{
    if (!find_event(calls, batch->stream, err))
        return false;
    TP_EXTEND(&calls->threads, (size_t)batch->stream->defined[TP_KIND_THREAD] + 1);
    TP_EXTEND(&calls->frames, 1); /* method 0 */

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_call call = tp_call_at(batch, row);
        struct tp_call_stack *stack = &calls->threads.items[call.thread_id];
        size_t depth = stack->calls.count;

        advance(calls, stack, &call);
        if (call.action == TP_CALL_ENTER) {
            if (TP_UNLIKELY(depth == TP_MAX_STACK_DEPTH))
                return tp_fail(err, "a stack is deeper than the limit of %d calls",
                               TP_MAX_STACK_DEPTH);
            push(calls, stacks, stack, call.method_id);
        } else if (call.action != TP_CALL_NONE) {
            bool on_top = depth > 0 && stack->calls.items[depth - 1].method == call.method_id;

            if (on_top || uncover(calls, stacks, call.thread_id, call.method_id))
                pop(calls, stacks, call.thread_id, false);
        }
    }
    return true;
}

void tp_calls_finish(struct tp_calls *calls, struct tp_stacks *stacks)
{
    struct tp_losses *losses = &stacks->stream->losses;

    for (uint32_t thread_id = 0; thread_id < calls->threads.count; thread_id++) {
        tp_lose(losses, &unfinished_call, calls->threads.items[thread_id].calls.count);
        while (calls->threads.items[thread_id].calls.count > 0)
            pop(calls, stacks, thread_id, true);
    }
    tp_lose(losses, &orphan_exit, calls->orphan_exits);
    tp_lose(losses, &missing_exit, calls->missing_exits);
    tp_lose(losses, &backward_step, calls->backward_steps);
}

void tp_calls_deinit(struct tp_calls *calls)
{
    for (size_t i = 0; i < calls->threads.count; i++) {
        free(calls->threads.items[i].calls.items);
        tp_map_deinit(&calls->threads.items[i].open_counts);
    }
    free(calls->threads.items);
    free(calls->frames.items);
    tp_buffer_deinit(&calls->name);
}
