#include "filters/intern/stage.h"

#include "base/text.h"
#include "filters/intern/samples.h"
#include "model/calls.h"

struct state {
    struct tp_stacks stacks;
    struct tp_calls calls;
    struct tp_samples samples;
    const struct tp_stack_builder *builder;
    void *builder_state;
    struct tp_thread_states states;
};

static bool on_open(void *opaque, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    const struct tp_intern_options *options = stream->context;
    struct state *state = opaque;

    state->stacks = (struct tp_stacks){.stream = stream, .totals_only = options->totals_only};
    state->samples.pools_code = options->pools_code || options->totals_only;
    state->states.stacks = &state->stacks;
    state->builder = options->builder;
    if (state->builder != NULL)
        state->builder_state = tp_alloc(1, state->builder->state_size);
    return true;
}

static bool on_methods(void *opaque, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct state *state = opaque;

    tp_calls_add_methods(&state->calls, batch);
    return true;
}

static bool on_calls(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    /* Slices are followed only to put waits under them, and a method trace has no switches. */
    bool has_no_switches =
        tp_equal(batch->stream->header.source, "art") || tp_says_no_switches(batch->stream);

    return tp_calls_apply(&state->calls, &state->stacks, has_no_switches ? NULL : &state->states,
                          batch, err);
}

static bool on_memory(void *opaque, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct state *state = opaque;

    tp_samples_apply(&state->samples, batch);
    return true;
}

/* A pooled frame stands for many compilations, so it refers to none. */
static bool on_code(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    tp_samples_apply(&state->samples, batch);
    return state->samples.pools_code || tp_forward(batch, err);
}

static bool on_raw_samples(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    return tp_samples_add(&state->samples, &state->stacks, &state->states, batch, err);
}

static bool on_events(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    tp_thread_states_add_events(&state->states, batch);
    return tp_forward(batch, err);
}

static bool on_sched_events(void *opaque, const struct tp_batch *batch,
                            struct tp_error *err TP_UNUSED)
{
    struct state *state = opaque;

    tp_thread_states_apply(&state->states, batch);
    return true;
}

static bool on_states(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    return tp_stacks_adopt_states(&state->stacks, batch, err);
}

static bool on_builder_rows(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    state->builder->apply(state->builder_state, &state->stacks, batch);
    return state->stacks.totals_only || tp_forward(batch, err);
}

static bool on_callsites(void *opaque, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct state *state = opaque;

    tp_stacks_adopt_callsites(&state->stacks, batch);
    return true;
}

static bool on_weights(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    return tp_stacks_adopt_weights(&state->stacks, batch, err);
}

/* The report shows what happened within an app's launch, and totals have no times. */
static bool on_launches(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    state->stacks.totals_only = false;
    return tp_forward(batch, err);
}

static bool on_end(void *opaque, struct tp_error *err TP_UNUSED)
{
    struct state *state = opaque;

    tp_calls_finish(&state->calls, &state->stacks);
    tp_thread_states_finish(&state->states);
    tp_stacks_finish(&state->stacks);
    return true;
}

static void on_close(void *opaque)
{
    struct state *state = opaque;

    tp_calls_deinit(&state->calls);
    tp_samples_deinit(&state->samples);
    if (state->builder != NULL)
        state->builder->deinit(state->builder_state);
    free(state->builder_state);
    tp_thread_states_deinit(&state->states);
    tp_stacks_deinit(&state->stacks);
}

struct tp_stage tp_intern_stage(struct tp_intern_options *options)
{
    struct tp_stage stage = {
        .context = options,
        .state_size = sizeof(struct state),
        .keeps = TP_KINDS(EVENT) | TP_KINDS(FRAME) | TP_KINDS(THREAD) | TP_KINDS(MAPPING),
        .renumbers = TP_KINDS(MAPPING) | TP_KINDS(FRAME) | TP_KINDS(CALLSITE) | TP_KINDS(JIT_CODE),
        .open = on_open,
        .handlers =
            {
                [TP_KIND_METHOD] = on_methods,      [TP_KIND_CALL] = on_calls,
                [TP_KIND_MMAP] = on_memory,         [TP_KIND_PROCESS_CHANGE] = on_memory,
                [TP_KIND_JIT_CACHE] = on_memory,    [TP_KIND_JIT_CODE] = on_code,
                [TP_KIND_JIT_DELETION] = on_code,   [TP_KIND_JIT_MOVE] = on_memory,
                [TP_KIND_JIT_RELEASE] = on_memory,  [TP_KIND_RAW_SAMPLE] = on_raw_samples,
                [TP_KIND_CALLSITE] = on_callsites,  [TP_KIND_SLICE] = on_weights,
                [TP_KIND_SAMPLE] = on_weights,      [TP_KIND_TOTAL] = on_weights,
                [TP_KIND_EVENT] = on_events,        [TP_KIND_SCHED_EVENT] = on_sched_events,
                [TP_KIND_THREAD_STATE] = on_states, [TP_KIND_RUNNING_PART] = on_states,
                [TP_KIND_STATE_TOTAL] = on_states,  [TP_KIND_APP_LAUNCH] = on_launches,
            },
        .end = on_end,
        .close = on_close,
    };

    if (options->builder == NULL)
        return stage;
    stage.keeps |= options->builder->keeps;
    for (enum tp_kind kind = 0; kind < TP_KIND_COUNT; kind++) {
        if (tp_kinds_have(options->builder->kinds, kind))
            stage.handlers[kind] = on_builder_rows;
    }
    return stage;
}
