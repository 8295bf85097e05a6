/* Counters. A processor's frequency and idle state become the kernel's own events, which Perfetto
 * draws beside that processor. The rest become track events. */
#include <inttypes.h>

#include "base/text.h"
#include "sinks/perfetto/timeline.h"
#include "sources/perfetto/wire.h"

/* Returns false if no event of the kernel can hold the value. */
static bool put_cpu_state(struct tp_timeline_input *input, const struct tp_counter_track *track,
                          const struct tp_counter *row)
{
    Perfetto__CpuStateFtraceEvent state = PERFETTO__CPU_STATE_FTRACE_EVENT__INIT;
    Perfetto__FtraceEvent event = PERFETTO__FTRACE_EVENT__INIT;

    if (track->scope != TP_COUNTER_TRACK_CPU || track->cpu < 0 || track->cpu >= TP_TIMELINE_CPUS ||
        row->real[0] != '\0' || row->value < 0 || row->value > UINT32_MAX)
        return false;
    if (tp_equal(track->name, "cpufreq"))
        event.cpu_frequency = &state;
    else if (tp_equal(track->name, "cpuidle"))
        event.cpu_idle = &state;
    else
        return false;
    TP_SET(state, state, (uint32_t)row->value);
    TP_SET(state, cpu_id, (uint32_t)track->cpu);
    tp_timeline_put_ftrace(input, track->cpu, row->ts, 0, &event);
    return true;
}

static void set_unit(struct tp_timeline_input *input, Perfetto__CounterDescriptor *counter,
                     const char *unit)
{
    static const char *const units[] = {"", "ns", "count", "bytes"}; /* CounterDescriptor.unit */

    for (size_t i = 0; i < TP_COUNT_OF(units); i++) {
        if (tp_equal(unit, units[i])) {
            TP_SET(*counter, unit, (int32_t)i);
            return;
        }
    }
    counter->unit_name = tp_timeline_text(input, unit);
}

/* Returns 0 if it belongs to no thread or process. */
static uint64_t parent_of(struct tp_timeline_input *input, const struct tp_counter_track *track)
{
    if (track->scope == TP_COUNTER_TRACK_THREAD)
        return tp_timeline_track(input, track->thread_id)->uuid;
    if (track->scope != TP_COUNTER_TRACK_PROCESS)
        return 0;

    uint32_t process = tp_timeline_process(input, track->thread_id);

    return input->processes.items[process].uuid;
}

/* Returns the track's uuid. A track event has no processor, so that goes in the name. */
static uint64_t describe_counter(struct tp_timeline_input *input,
                                 const struct tp_counter_track *track)
{
    Perfetto__CounterDescriptor counter = PERFETTO__COUNTER_DESCRIPTOR__INIT;
    Perfetto__TrackDescriptor descriptor = PERFETTO__TRACK_DESCRIPTOR__INIT;
    char *name = track->scope == TP_COUNTER_TRACK_CPU
                     ? tp_format("%s (CPU %" PRId32 ")", track->name, track->cpu)
                     : tp_strdup(track->name);

    descriptor.parent_uuid = parent_of(input, track);
    descriptor.has_parent_uuid = descriptor.parent_uuid != 0;
    TP_SET(descriptor, uuid, ++input->timeline->last_uuid);
    descriptor.name = tp_timeline_text(input, name);
    descriptor.counter = &counter;
    set_unit(input, &counter, track->unit);
    tp_timeline_describe(input, &descriptor);
    free(name);
    return descriptor.uuid;
}

void tp_timeline_put_counter(struct tp_timeline_input *input, const struct tp_counter *row)
{
    const struct tp_counter_track *track = tp_counter_track_of(input->stream, row->track);
    Perfetto__TrackEvent event = PERFETTO__TRACK_EVENT__INIT;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

    if (put_cpu_state(input, track, row))
        return;
    TP_EXTEND(&input->counter_uuids, (size_t)row->track + 1);
    if (input->counter_uuids.items[row->track] == 0)
        input->counter_uuids.items[row->track] = describe_counter(input, track);

    TP_SET(event, type, TP_PERFETTO_COUNTER);
    TP_SET(event, track_uuid, input->counter_uuids.items[row->track]);
    if (row->real[0] != '\0')
        TP_SET(event, double_counter_value, strtod(row->real, NULL));
    else
        TP_SET(event, counter_value, row->value);
    TP_SET(packet, timestamp, tp_timeline_time(input, row->ts));
    packet.track_event = &event;
    tp_timeline_put(input, input->sequence, &packet);
}
