#include "sources/perfetto/frame_timeline.h"

#include "sources/perfetto/wire.h"

/* SurfaceFlinger writes a time near the largest for a fence that never signalled. */
#define FIRST_BAD_TIME ((uint64_t)INT64_MAX - UINT64_C(10000000000))

static const struct tp_cause unpaired_end = {
    .name = "frame_timeline_unpaired_end_event",
    .severity = TP_NOTE,
    .message = "{#frame} of the frame timeline {has|have} an end but no start, and {was|were} "
               "left out.",
};

/* The bits of a jank type. */
enum {
    NONE = 1 << 0,
    SF_SCHEDULING = 1 << 1,
    PREDICTION_ERROR = 1 << 2,
    DISPLAY_HAL = 1 << 3,
    SF_CPU_DEADLINE = 1 << 4,
    SF_GPU_DEADLINE = 1 << 5,
    APP_DEADLINE = 1 << 6,
    BUFFER_STUFFING = 1 << 7,
    UNKNOWN = 1 << 8,
    SF_STUFFING = 1 << 9,
    DROPPED = 1 << 10,
    NON_ANIMATING = 1 << 11,
    APP_JITTER = 1 << 12,
    DISPLAY_OFF = 1 << 13,
    MODE_CHANGE = 1 << 14,
    POWER_MODE_CHANGE = 1 << 15,

    APP_FAULTS = APP_DEADLINE | APP_JITTER | UNKNOWN,
    DISPLAY_FAULTS =
        SF_SCHEDULING | PREDICTION_ERROR | DISPLAY_HAL | SF_CPU_DEADLINE | SF_GPU_DEADLINE,
};

enum { PRESENT_DROPPED = 4 };

/* An item of the timeline. */
struct frame {
    uint8_t item;
    bool is_actual;
    bool is_surface;
    bool unfinished;
    bool on_time_finish;
    bool gpu_composition;
    uint32_t thread;
    const char *layer; /* NULL if none */
    int32_t present_type;
    int32_t jank_type;
    int32_t jank_severity_type;
    int32_t prediction_type;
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

/* The starts of surface frames and of display frames have these fields under the same names. */
#define FRAME_OF(start)                                                                            \
    ((struct frame){.on_time_finish = (start)->on_time_finish,                                     \
                    .gpu_composition = (start)->gpu_composition,                                   \
                    .present_type = (start)->present_type,                                         \
                    .jank_type = (start)->jank_type,                                               \
                    .jank_severity_type = (start)->jank_severity_type,                             \
                    .prediction_type = (start)->prediction_type})

static void open_surface_frame(struct tp_perfetto_frames *frames, struct tp_time time,
                               const Perfetto__SurfaceFrameStart *start, bool is_actual)
{
    struct frame frame = FRAME_OF(start);

    frame.is_actual = is_actual;
    frame.is_surface = true;
    frame.surface_token = start->token;
    frame.display_token = start->display_frame_token;
    if (start->layer_name != NULL)
        frame.layer = tp_intern_string(&frames->layers, start->layer_name);
    open_frame(frames, time, start->cookie, start->pid, frame);
}

static void open_display_frame(struct tp_perfetto_frames *frames, struct tp_time time,
                               const Perfetto__DisplayFrameStart *start, bool is_actual)
{
    struct frame frame = FRAME_OF(start);

    frame.is_actual = is_actual;
    frame.display_token = start->token;
    open_frame(frames, time, start->cookie, start->pid, frame);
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

/* Writing. How a frame turned out is put in the words of Perfetto's tables. */

static void append_causes(struct tp_buffer *text, int32_t jank)
{
    /* Queries compare the whole text, so the order is Perfetto's. */
    static const struct {
        int32_t bit;
        const char *name;
    } causes[] = {
        {SF_SCHEDULING, "SurfaceFlinger Scheduling"},
        {PREDICTION_ERROR, "Prediction Error"},
        {DISPLAY_HAL, "Display HAL"},
        {SF_CPU_DEADLINE, "SurfaceFlinger CPU Deadline Missed"},
        {SF_GPU_DEADLINE, "SurfaceFlinger GPU Deadline Missed"},
        {APP_DEADLINE, "App Deadline Missed"},
        {APP_JITTER, "App Resynced Jitter"},
        {BUFFER_STUFFING, "Buffer Stuffing"},
        {UNKNOWN, "Unknown Jank"},
        {SF_STUFFING, "SurfaceFlinger Stuffing"},
        {DROPPED, "Dropped Frame"},
        {NON_ANIMATING, "Non Animating"},
        {DISPLAY_OFF, "Display not ON"},
        {MODE_CHANGE, "ModeChange in progress"},
        {POWER_MODE_CHANGE, "PowerModeChange in progress"},
    };

    for (size_t i = 0; i < TP_COUNT_OF(causes); i++)
        if ((jank & causes[i].bit) != 0)
            tp_append_format(text, "%s%s", text->size > 0 ? ", " : "", causes[i].name);
    if (text->size == 0)
        tp_append_string(text, jank == NONE ? "None" : "Unspecified");
}

static const char *tag_of(const struct frame *frame)
{
    int32_t jank = frame->jank_type;

    if (jank == 0)
        return "Unspecified";
    if ((jank & (frame->is_surface ? APP_FAULTS : DISPLAY_FAULTS)) != 0)
        return "Self Jank";
    if ((jank & DISPLAY_FAULTS) != 0)
        return "Other Jank";
    if (frame->is_surface && jank == BUFFER_STUFFING)
        return "Buffer Stuffing";
    if (jank == SF_STUFFING)
        return "SurfaceFlinger Stuffing";
    if (frame->is_surface ? frame->present_type == PRESENT_DROPPED : jank == DROPPED)
        return "Dropped Frame";
    if (jank == NON_ANIMATING || jank == DISPLAY_OFF || jank == POWER_MODE_CHANGE)
        return "Non-perceivable Jank";
    return "No Jank";
}

/* The row's `jank_type` then points into `causes`. */
static void set_outcome(struct tp_timeline_frame *row, const struct frame *frame,
                        struct tp_buffer *causes)
{
    static const char *const presents[] = {"Unspecified Present", "On-time Present",
                                           "Late Present",        "Early Present",
                                           "Dropped Frame",       "Unknown Present"};
    static const char *const predictions[] = {"Unspecified Prediction", "Valid Prediction",
                                              "Expired Prediction", "Unknown Prediction"};
    static const char *const severities[] = {"Unknown", "None", "Partial", "Full"};

    append_causes(causes, frame->jank_type);
    row->jank_type = tp_buffer_string(causes);
    row->jank_tag = tag_of(frame);
    row->present_type = TP_PERFETTO_NAME(presents, frame->present_type, presents[0]);
    row->prediction_type = TP_PERFETTO_NAME(predictions, frame->prediction_type, predictions[0]);

    /* Older versions of Android record no severity. */
    row->jank_severity_type =
        frame->jank_severity_type == 0 && frame->jank_type == NONE
            ? "None"
            : TP_PERFETTO_NAME(severities, frame->jank_severity_type, severities[0]);
}

/* All the layers that a process draws for one vsync repeat the same expected frame. */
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
        .layer_name = frame.layer,
        .on_time_finish = frame.on_time_finish,
        .gpu_composition = frame.gpu_composition,
        .unfinished = frame.unfinished,
    };

    if (frame.is_actual)
        set_outcome(&row, &frame, &causes);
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
