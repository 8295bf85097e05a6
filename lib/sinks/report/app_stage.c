/* Gathers an app's view from the rows that the profile sums. */
#include "base/text.h"
#include "model/names.h"
#include "profile/summing.h"
#include "sinks/report/app_launch.h"

/* What the whole stream holds of one thread. */
struct thread_sums {
    bool is_used;
    struct tp_app_times times;
    struct tp_app_frames frames;
};

struct state {
    struct tp_summing summing;
    struct tp_app_view *view;
    bool is_system_trace;
    TP_VEC(struct thread_sums) threads; /* by id */
    TP_VEC(struct tp_launch_sums) launches;

    /* By id, and only if there are launches. */
    TP_VEC(const char *) frame_names;
    TP_VEC(struct tp_app_site) sites;
};

static bool on_open(void *opaque, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct state *state = opaque;
    const char *source = stream->header.source;

    state->view = stream->context;
    state->is_system_trace = tp_equal(source, "perfetto") || tp_equal(source, "systrace");
    tp_summing_open(&state->summing, stream, state->view->profile);
    return true;
}

static const char *keep(const struct state *state, const char *name)
{
    return tp_profile_name(state->view->profile, name);
}

static struct thread_sums *sums_of(struct state *state, uint32_t thread)
{
    TP_EXTEND(&state->threads, (size_t)thread + 1);
    state->threads.items[thread].is_used = true;
    return &state->threads.items[thread];
}

/* A launch must come before the stream's frames, since their names are kept only for launches. */
static void add_launch(struct state *state, struct tp_app_launch launch)
{
    const uint32_t *defined = state->summing.stream->defined;

    if (defined[TP_KIND_FRAME] == 0 && defined[TP_KIND_CALLSITE] == 0 && launch.start >= 0 &&
        launch.start < launch.end)
        TP_PUSH(&state->launches, (struct tp_launch_sums){.profile = state->view->profile,
                                                          .package = keep(state, launch.package),
                                                          .type = keep(state, launch.type),
                                                          .start = launch.start,
                                                          .end = launch.end});
}

static bool is_janky(const struct tp_timeline_frame *frame)
{
    return tp_equal(frame->jank_tag, "Self Jank") || tp_equal(frame->jank_tag, "Other Jank") ||
           tp_equal(frame->jank_tag, "Dropped Frame");
}

static void add_frame(struct state *state, struct tp_timeline_frame frame)
{
    struct tp_app_frames *frames = &sums_of(state, frame.thread_id)->frames;

    if (!frame.is_actual || !frame.is_surface || frame.unfinished)
        return;
    frames->count++;
    if (!is_janky(&frame))
        return;

    /* Android may give no cause for a frame that it drops. */
    const char *cause = tp_equal(frame.jank_type, "None") ? frame.jank_tag : frame.jank_type;
    struct tp_janky_frame janky = {frame.ts, frame.dur, keep(state, cause)};

    frames->janky_count++;
    for (int i = 0; i < TP_WORST_FRAMES && janky.cause != NULL; i++) {
        if (frames->worst[i].cause == NULL || janky.duration > frames->worst[i].duration) {
            struct tp_janky_frame displaced = frames->worst[i];

            frames->worst[i] = janky;
            janky = displaced;
        }
    }
}

static bool is_main(const struct state *state, uint32_t thread)
{
    return tp_thread_of(state->summing.stream, thread)->is_main;
}

static void add_state(struct state *state, const struct tp_batch *batch, size_t row)
{
    struct tp_state_total total;

    if (!tp_state_total_in(batch, row, &total) || (unsigned)total.state >= TP_STATE_COUNT)
        return;

    int64_t *sum = &sums_of(state, total.thread_id)->times.states[total.state];

    *sum = tp_sum(*sum, total.weight);
    if (state->launches.count == 0 || !is_main(state, total.thread_id))
        return;
    if (batch->schema->kind == TP_KIND_THREAD_STATE) {
        struct tp_thread_state interval = tp_thread_state_at(batch, row);

        for (size_t i = 0; i < state->launches.count; i++)
            tp_launch_add_state(&state->launches.items[i], &interval);
    } else if (batch->schema->kind == TP_KIND_RUNNING_PART) {
        struct tp_running_part part = tp_running_part_at(batch, row);

        for (size_t i = 0; i < state->launches.count; i++)
            tp_launch_add_running_part(&state->launches.items[i], &part);
    }
}

static void add_slice(struct state *state, struct tp_slice slice)
{
    if (is_main(state, slice.thread_id))
        for (size_t i = 0; i < state->launches.count; i++)
            tp_launch_add_slice(&state->launches.items[i], &slice);
}

static void name_frame(struct state *state, struct tp_frame frame)
{
    TP_EXTEND(&state->frame_names, (size_t)frame.id + 1);
    state->frame_names.items[frame.id] = frame.name[0] != '\0' ? keep(state, frame.name) : NULL;
}

static void add_site(struct state *state, struct tp_callsite site)
{
    const char *name =
        site.frame < state->frame_names.count ? state->frame_names.items[site.frame] : NULL;

    TP_EXTEND(&state->sites, (size_t)site.id + 1);
    state->sites.items[site.id] =
        (struct tp_app_site){site.parent, name != NULL ? name : keep(state, "[unknown]")};
}

static void add_row(struct state *state, const struct tp_batch *batch, size_t row)
{
    enum tp_kind kind = batch->schema->kind;
    bool has_launches = state->launches.count > 0;

    if (tp_holds_states(kind))
        add_state(state, batch, row);
    else if (kind == TP_KIND_TIMELINE_FRAME)
        add_frame(state, tp_timeline_frame_at(batch, row));
    else if (kind == TP_KIND_APP_LAUNCH)
        add_launch(state, tp_app_launch_at(batch, row));
    else if (kind == TP_KIND_SLICE && has_launches)
        add_slice(state, tp_slice_at(batch, row));
    else if (kind == TP_KIND_FRAME && has_launches)
        name_frame(state, tp_frame_at(batch, row));
    else if (kind == TP_KIND_CALLSITE && has_launches)
        add_site(state, tp_callsite_at(batch, row));
}

static bool on_rows(void *opaque, const struct tp_batch *batch, struct tp_error *err)
{
    struct state *state = opaque;

    for (size_t row = 0; state->is_system_trace && row < batch->count; row++)
        add_row(state, batch, row);
    return tp_summing_add(&state->summing, batch, err);
}

/* At the stream's end */

static const char *process_of(const struct state *state, uint32_t thread)
{
    tp_append_process_name(&state->view->profile->text,
                           tp_thread_of(state->summing.stream, thread));
    return tp_profile_take_name(state->view->profile);
}

/* Returns whether the stream holds the app of any launch. A launch that --time has cut is left
 * out, since its sums would be too small. */
static bool finish_launches(struct state *state, const char *input)
{
    const struct tp_hull *span = &state->summing.coverage.hull;
    bool found = false;

    for (size_t i = 0; i < state->launches.count; i++) {
        const struct tp_launch_sums *launch = &state->launches.items[i];
        struct tp_app_window window;

        if (span->known && (launch->start < span->start || launch->end > span->end))
            continue;
        if (tp_launch_finish(launch, state->summing.stream, state->sites.items, &window)) {
            window.input = input;
            TP_PUSH(&state->view->windows, window);
            found = true;
        }
    }
    return found;
}

/* If all states and frames are of one process, as after --process, returns its main thread. */
static uint32_t sole_process(const struct state *state)
{
    const struct tp_thread *first = NULL;
    uint32_t main_thread = 0;

    for (uint32_t id = 1; id < state->threads.count; id++) {
        const struct tp_thread *thread = tp_thread_of(state->summing.stream, id);

        if (!state->threads.items[id].is_used)
            continue;
        if (first != NULL && thread->pid != first->pid)
            return 0;
        first = thread;
        if (thread->is_main)
            main_thread = id;
    }
    return main_thread;
}

static void finish_view(struct state *state)
{
    const struct tp_stream *stream = state->summing.stream;
    const char *input = keep(state, stream->header.input);
    uint32_t main_thread = sole_process(state);

    if (!finish_launches(state, input) && main_thread != 0)
        TP_PUSH(&state->view->windows,
                (struct tp_app_window){.input = input,
                                       .process = process_of(state, main_thread),
                                       .pid = tp_thread_of(stream, main_thread)->pid,
                                       .type = "",
                                       .times = state->threads.items[main_thread].times});
    for (uint32_t id = 1; id < state->threads.count; id++) {
        struct tp_app_frames frames = state->threads.items[id].frames;

        if (frames.count == 0)
            continue;
        frames.input = input;
        frames.process = process_of(state, id);
        frames.pid = tp_thread_of(stream, id)->pid;
        TP_PUSH(&state->view->frames, frames);
    }
}

static bool on_end(void *opaque, struct tp_error *err TP_UNUSED)
{
    struct state *state = opaque;

    if (state->is_system_trace)
        finish_view(state);
    tp_summing_end(&state->summing);
    tp_hangs_add(&state->view->hangs, &state->summing);
    return true;
}

static void on_close(void *opaque)
{
    struct state *state = opaque;

    tp_summing_close(&state->summing);
    for (size_t i = 0; i < state->launches.count; i++)
        tp_launch_deinit(&state->launches.items[i]);
    free(state->launches.items);
    free(state->threads.items);
    free(state->frame_names.items);
    free(state->sites.items);
}

struct tp_stage tp_app_stage(struct tp_app_view *view)
{
    struct tp_stage stage = tp_profile_stage(view->profile);

    stage.context = view;
    stage.state_size = sizeof(struct state);
    stage.open = on_open;
    stage.otherwise = on_rows;
    stage.end = on_end;
    stage.close = on_close;
    return stage;
}

void tp_app_view_deinit(struct tp_app_view *view)
{
    for (size_t i = 0; i < view->windows.count; i++)
        free(view->windows.items[i].slices.items);
    free(view->windows.items);
    free(view->frames.items);
    tp_hangs_deinit(&view->hangs);
}
