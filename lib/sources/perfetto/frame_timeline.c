#include "sources/perfetto/frame_timeline.h"

#include "sources/perfetto/jank.h"

/* SurfaceFlinger writes a time near the largest for a fence that never signalled. */
#define FIRST_BAD_TIME ((uint64_t)INT64_MAX - UINT64_C(10000000000))

static const struct tp_cause unpaired_end = {
    .name = "frame_timeline_unpaired_end_event",
    .severity = TP_NOTE,
    .message = "{#frame} of the frame timeline {has|have} an end but no start, and {was|were} "
               "left out.",
};

/* An item of the timeline. */
struct frame {
    uint8_t item;
    bool is_actual;
    bool is_surface;
    bool unfinished;
    bool on_time_finish;
    bool gpu_composition;
    uint32_t thread;
    uint32_t layer; /* 0 if none */
    struct tp_frame_outcome outcome;
    int64_t surface_token;
    int64_t display_token;
    int64_t duration;
};

struct tp_perfetto_open_frame {
    uint64_t cookie;
    struct tp_time start;
    struct frame frame;
};

static void close_frame(struct tp_perfetto_frames *frames, size_t index)
{
    struct tp_perfetto_open_frame closed = frames->open.items[index];
    struct tp_perfetto_open_frame last = frames->open.items[--frames->open.count];

    frames->open.items[index] = last;
    tp_map_set(&frames->positions, last.cookie, index + 1);
    tp_map_set(&frames->positions, closed.cookie, 0);
    tp_timeline_add(&frames->kit->timeline, closed.start, &closed.frame, sizeof closed.frame);
}

static void open_frame(struct tp_perfetto_frames *frames, struct tp_time time, int64_t cookie,
                       int32_t pid, struct frame frame)
{
    uint64_t position = tp_map_get(&frames->positions, (uint64_t)cookie);

    if (position != 0)
        close_frame(frames, position - 1);
    frame.item = TP_ITEM_FRAME;
    frame.unfinished = true;
    frame.thread = tp_thread_track(&frames->kit->threads, pid, pid);
    TP_PUSH(&frames->open, (struct tp_perfetto_open_frame){(uint64_t)cookie, time, frame});
    tp_map_set(&frames->positions, (uint64_t)cookie, frames->open.count);
}

static void open_surface_frame(struct tp_perfetto_frames *frames, struct tp_time time,
                               const Perfetto__SurfaceFrameStart *start, bool is_actual)
{
    const char *layer = start->layer_name;

    open_frame(frames, time, start->cookie, start->pid,
               (struct frame){
                   .is_actual = is_actual,
                   .is_surface = true,
                   .on_time_finish = start->on_time_finish,
                   .gpu_composition = start->gpu_composition,
                   .layer = layer != NULL ? tp_intern(&frames->layers, layer, strlen(layer)) : 0,
                   .outcome = {start->present_type, start->jank_type, start->jank_severity_type,
                               start->prediction_type},
                   .surface_token = start->token,
                   .display_token = start->display_frame_token,
               });
}

static void open_display_frame(struct tp_perfetto_frames *frames, struct tp_time time,
                               const Perfetto__DisplayFrameStart *start, bool is_actual)
{
    open_frame(frames, time, start->cookie, start->pid,
               (struct frame){
                   .is_actual = is_actual,
                   .on_time_finish = start->on_time_finish,
                   .gpu_composition = start->gpu_composition,
                   .outcome = {start->present_type, start->jank_type, start->jank_severity_type,
                               start->prediction_type},
                   .display_token = start->token,
               });
}

static void end_frame(struct tp_perfetto_frames *frames, struct tp_time time, int64_t cookie)
{
    uint64_t position = tp_map_get(&frames->positions, (uint64_t)cookie);

    if (position == 0) {
        tp_lose(frames->kit->losses, &unpaired_end, 1);
        return;
    }

    struct tp_perfetto_open_frame *open = &frames->open.items[position - 1];

    if (time.clock == open->start.clock && time.nanoseconds >= open->start.nanoseconds) {
        open->frame.duration = (int64_t)(time.nanoseconds - open->start.nanoseconds);
        open->frame.unfinished = false;
    }
    close_frame(frames, position - 1);
}

void tp_perfetto_read_frame_event(struct tp_perfetto_frames *frames, struct tp_time time,
                                  const Perfetto__FrameTimelineEvent *event)
{
    if (time.nanoseconds >= FIRST_BAD_TIME)
        return;
    if (event->expected_display_frame_start != NULL)
        open_display_frame(frames, time, event->expected_display_frame_start, false);
    else if (event->actual_display_frame_start != NULL)
        open_display_frame(frames, time, event->actual_display_frame_start, true);
    else if (event->expected_surface_frame_start != NULL)
        open_surface_frame(frames, time, event->expected_surface_frame_start, false);
    else if (event->actual_surface_frame_start != NULL)
        open_surface_frame(frames, time, event->actual_surface_frame_start, true);
    else if (event->frame_end != NULL)
        end_frame(frames, time, event->frame_end->cookie);
}

void tp_perfetto_frames_finish(struct tp_perfetto_frames *frames)
{
    while (frames->open.count > 0)
        close_frame(frames, frames->open.count - 1);
}

/* All the layers that a process draws for one vsync share one expectation. */
static bool is_repeated(struct tp_perfetto_frames *frames, const struct frame *frame)
{
    if (frame->is_actual || !frame->is_surface)
        return false;

    uint64_t last = tp_map_get(&frames->last_expected, frame->thread);

    tp_map_set(&frames->last_expected, frame->thread, (uint64_t)frame->surface_token + 1);
    return last == (uint64_t)frame->surface_token + 1;
}

void tp_perfetto_write_frame(struct tp_perfetto_frames *frames, int64_t ts, struct tp_cursor item,
                             struct tp_writer *out)
{
    struct tp_buffer causes = {0};
    struct frame frame;

    memcpy(&frame, item.next, sizeof frame);
    if (is_repeated(frames, &frame))
        return;

    struct tp_timeline_frame row = {
        .ts = ts,
        .dur = frame.duration,
        .thread_id = tp_track_row(&frames->kit->threads, frame.thread, out),
        .is_actual = frame.is_actual,
        .is_surface = frame.is_surface,
        .surface_frame_token = frame.surface_token,
        .display_frame_token = frame.display_token,
        .layer_name = frame.layer != 0 ? tp_interned(&frames->layers, frame.layer) : NULL,
        .on_time_finish = frame.on_time_finish,
        .gpu_composition = frame.gpu_composition,
        .unfinished = frame.unfinished,
    };

    if (frame.is_actual)
        tp_spell_frame_outcome(&row, frame.outcome, &causes);
    tp_put_timeline_frame(out, &row);
    tp_buffer_deinit(&causes);
}

void tp_perfetto_frames_deinit(struct tp_perfetto_frames *frames)
{
    free(frames->open.items);
    tp_map_deinit(&frames->positions);
    tp_interner_deinit(&frames->layers);
    tp_map_deinit(&frames->last_expected);
}
