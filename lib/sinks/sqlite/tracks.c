/* The counter and timeline_frame tables, and their tracks.
 *
 * A thread's track has its utid for an id, so these tracks take theirs from the same sequence.
 * Their rows wait for the end, when each thread's process is final. */
#include "base/text.h"
#include "sinks/sqlite/export.h"

void tp_sql_add_counter(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_counter counter = tp_counter_at(batch, row);
    double value = counter.real[0] != '\0' ? strtod(counter.real, NULL) : (double)counter.value;

    TP_INSERT(input->database, "counter (input_id, ts, track_id, value)", input->id,
              tp_sql_time(input, counter.ts),
              tp_sql_reference(input, TP_KIND_COUNTER_TRACK, counter.track), tp_sql_real(value));
}

static struct tp_sql_value frame_track_of(struct tp_sql_input *input,
                                          const struct tp_timeline_frame *frame)
{
    uint64_t key = tp_pair(tp_thread_index(&input->lifetimes, frame->thread_id), frame->is_actual);

    if (tp_map_get(&input->frame_tracks, key) == 0)
        tp_map_set(&input->frame_tracks, key, ++input->exporter->last_ids[TP_KIND_THREAD]);
    return tp_sql_integer(tp_map_get(&input->frame_tracks, key));
}

/* A frame is a slice in Perfetto, so no slice may have its id. */
void tp_sql_add_timeline_frame(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_timeline_frame frame = tp_timeline_frame_at(batch, row);
    struct tp_sql_value id = tp_sql_integer(++input->exporter->last_ids[TP_KIND_SLICE]);

    TP_INSERT(input->database,
              "timeline_frame (id, input_id, ts, dur, track_id, display_frame_token,"
              " surface_frame_token, layer_name, present_type, on_time_finish, gpu_composition,"
              " jank_type, jank_severity_type, prediction_type, jank_tag, continued)",
              id, input->id, tp_sql_time(input, frame.ts),
              tp_sql_duration(frame.dur, frame.unfinished), frame_track_of(input, &frame),
              tp_sql_integer(frame.display_frame_token),
              tp_sql_if(frame.is_surface, tp_sql_integer(frame.surface_frame_token)),
              tp_sql_nonempty(frame.layer_name), tp_sql_nonempty(frame.present_type),
              tp_sql_if(frame.is_actual, tp_sql_integer(frame.on_time_finish)),
              tp_sql_if(frame.is_actual, tp_sql_integer(frame.gpu_composition)),
              tp_sql_nonempty(frame.jank_type), tp_sql_nonempty(frame.jank_severity_type),
              tp_sql_nonempty(frame.prediction_type), tp_sql_nonempty(frame.jank_tag),
              tp_sql_integer(frame.continued));
}

/* Returns the nearest of Perfetto's types. */
static const char *type_of(const struct tp_counter_track *track)
{
    switch (track->scope) {
    case TP_COUNTER_TRACK_CPU:
        if (tp_equal(track->name, "cpufreq"))
            return "cpu_frequency";
        return tp_equal(track->name, "cpuidle") ? "cpu_idle" : "cpu_counter";
    case TP_COUNTER_TRACK_PROCESS:
        return tp_starts_with(track->name, "mem.") ? "process_memory"
                                                   : "process_counter_track_event";
    case TP_COUNTER_TRACK_THREAD:
        return "thread_counter_track_event";
    default:
        return "global_counter_track_event";
    }
}

/* Returns NULL for thread 0. */
static struct tp_sql_value upid_of_thread(const struct tp_sql_input *input, uint32_t thread)
{
    return tp_sql_if(thread != 0,
                     tp_sql_upid(input, input->lifetimes.threads.items[thread].process));
}

static void add_counter_track(struct tp_sql_input *input, const struct tp_counter_track *track)
{
    uint32_t thread = tp_thread_index(&input->lifetimes, track->thread_id);

    TP_INSERT(
        input->database,
        "other_track (id, input_id, name, type, is_counter, unit, cpu, upid, utid)",
        tp_sql_reference(input, TP_KIND_COUNTER_TRACK, track->id), input->id,
        tp_sql_nonempty(track->name), tp_sql_text(type_of(track)), tp_sql_integer(true),
        tp_sql_nonempty(track->unit),
        tp_sql_if(track->scope == TP_COUNTER_TRACK_CPU, tp_sql_integer(track->cpu)),
        tp_sql_if(track->scope == TP_COUNTER_TRACK_PROCESS, upid_of_thread(input, thread)),
        tp_sql_if(track->scope == TP_COUNTER_TRACK_THREAD, tp_sql_utid(input, track->thread_id)));
}

static void add_frame_track(struct tp_sql_input *input, const struct tp_map_entry *track)
{
    uint32_t thread = (uint32_t)(track->key >> 32);
    bool is_actual = (track->key & 1) != 0;

    TP_INSERT(input->database, "other_track (id, input_id, name, type, is_counter, upid)",
              tp_sql_integer(track->value), input->id,
              tp_sql_text(is_actual ? "Actual Timeline" : "Expected Timeline"),
              tp_sql_text(is_actual ? "android_actual_frame_timeline"
                                    : "android_expected_frame_timeline"),
              tp_sql_integer(false), upid_of_thread(input, thread));
}

void tp_sql_add_other_tracks(struct tp_sql_input *input)
{
    for (uint32_t id = 1; id <= input->stream->defined[TP_KIND_COUNTER_TRACK]; id++)
        add_counter_track(input, tp_counter_track_of(input->stream, id));
    for (size_t i = 0, position = 0; i < input->frame_tracks.count; i++)
        add_frame_track(input, tp_map_next(&input->frame_tracks, &position));
}
