#include "sources/perfetto/jank.h"

#include "sources/perfetto/wire.h"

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

static const char *tag_of(struct tp_frame_outcome outcome, bool is_surface)
{
    int32_t jank = outcome.jank_type;

    if (jank == 0)
        return "Unspecified";
    if ((jank & (is_surface ? APP_FAULTS : DISPLAY_FAULTS)) != 0)
        return "Self Jank";
    if ((jank & DISPLAY_FAULTS) != 0)
        return "Other Jank";
    if (is_surface && jank == BUFFER_STUFFING)
        return "Buffer Stuffing";
    if (jank == SF_STUFFING)
        return "SurfaceFlinger Stuffing";
    if (is_surface ? outcome.present_type == PRESENT_DROPPED : jank == DROPPED)
        return "Dropped Frame";
    if (jank == NON_ANIMATING || jank == DISPLAY_OFF || jank == POWER_MODE_CHANGE)
        return "Non-perceivable Jank";
    return "No Jank";
}

void tp_spell_frame_outcome(struct tp_timeline_frame *row, struct tp_frame_outcome outcome,
                            struct tp_buffer *causes)
{
    static const char *const presents[] = {"Unspecified Present", "On-time Present",
                                           "Late Present",        "Early Present",
                                           "Dropped Frame",       "Unknown Present"};
    static const char *const predictions[] = {"Unspecified Prediction", "Valid Prediction",
                                              "Expired Prediction", "Unknown Prediction"};
    static const char *const severities[] = {"Unknown", "None", "Partial", "Full"};

    append_causes(causes, outcome.jank_type);
    row->jank_type = tp_buffer_string(causes);
    row->jank_tag = tag_of(outcome, row->is_surface);
    row->present_type = TP_PERFETTO_NAME(presents, outcome.present_type, presents[0]);
    row->prediction_type = TP_PERFETTO_NAME(predictions, outcome.prediction_type, predictions[0]);

    /* Older versions of Android record no severity. */
    row->jank_severity_type =
        outcome.jank_severity_type == 0 && outcome.jank_type == NONE
            ? "None"
            : TP_PERFETTO_NAME(severities, outcome.jank_severity_type, severities[0]);
}
