#include "sources/perfetto/track_counters.h"

#include "sources/perfetto/wire.h"

static const struct tp_cause undescribed = {
    .name = "track_event_counter_invalid_track_uuid",
    .severity = TP_NOTE,
    .message = "{#counter value} {was|were} left out: the descriptor of {its|their} track is "
               "missing from the trace.",
};

/* Without its descriptor, a value could be a step or be scaled. Returns NULL and counts it. */
static const struct tp_perfetto_counter *find(const struct tp_perfetto_counter_event *reading,
                                              uint64_t uuid)
{
    const struct tp_perfetto_counter *counter = tp_perfetto_counter_at(reading->owners, uuid);

    if (counter == NULL)
        tp_lose(reading->kit->slices.losses, &undescribed, 1);
    return counter;
}

static uint32_t id_of(const struct tp_perfetto_counter_event *reading, uint64_t uuid,
                      const struct tp_perfetto_counter *counter)
{
    struct tp_counter_key key = {.unit = counter->unit,
                                 .owner = tp_perfetto_track_by_uuid(reading->owners, uuid)};

    return tp_counter_id(&reading->kit->counters, key);
}

static void read_whole(const struct tp_perfetto_counter_event *reading, uint64_t uuid,
                       int64_t recorded, struct tp_slice_event *slice)
{
    const struct tp_perfetto_counter *counter = find(reading, uuid);

    if (counter == NULL)
        return;

    uint64_t value = (uint64_t)recorded * counter->multiplier;

    if (counter->incremental) {
        value += tp_map_get(&reading->sequence->counters, uuid);
        tp_map_set(&reading->sequence->counters, uuid, value);
    }
    if (counter->is_cpu_time) {
        slice->has_cpu_time = true;
        slice->cpu_time = (int64_t)value;
    } else {
        tp_add_counter(&reading->kit->counters, reading->time, id_of(reading, uuid, counter),
                       (int64_t)value);
    }
}

static void read_real(const struct tp_perfetto_counter_event *reading, uint64_t uuid,
                      double recorded)
{
    const struct tp_perfetto_counter *counter = find(reading, uuid);

    if (counter == NULL)
        return;

    union {
        uint64_t bits;
        double value;
    } sum = {counter->incremental ? tp_map_get(&reading->sequence->real_counters, uuid) : 0};

    sum.value += recorded * (double)counter->multiplier;
    if (counter->incremental)
        tp_map_set(&reading->sequence->real_counters, uuid, sum.bits);
    tp_add_real_counter(&reading->kit->counters, reading->time, id_of(reading, uuid, counter),
                        sum.value);
}

/* An event's own list of tracks replaces the default one. */
static void read_extras(const struct tp_perfetto_counter_event *reading,
                        struct tp_slice_event *slice)
{
    const Perfetto__TrackEvent *event = reading->event;
    const uint64_t *uuids = event->extra_counter_track_uuids;
    size_t count = event->n_extra_counter_track_uuids;

    if (count == 0) {
        uuids = reading->defaults->extra_counter_track_uuids;
        count = reading->defaults->n_extra_counter_track_uuids;
    }
    for (size_t i = 0; i < count && i < event->n_extra_counter_values; i++)
        read_whole(reading, uuids[i], event->extra_counter_values[i], slice);

    uuids = event->extra_double_counter_track_uuids;
    count = event->n_extra_double_counter_track_uuids;
    if (count == 0) {
        uuids = reading->defaults->extra_double_counter_track_uuids;
        count = reading->defaults->n_extra_double_counter_track_uuids;
    }
    for (size_t i = 0; i < count && i < event->n_extra_double_counter_values; i++)
        read_real(reading, uuids[i], event->extra_double_counter_values[i]);
}

void tp_perfetto_read_track_counters(const struct tp_perfetto_counter_event *reading,
                                     struct tp_slice_event *slice)
{
    const Perfetto__TrackEvent *event = reading->event;
    uint64_t uuid = event->has_track_uuid ? event->track_uuid : reading->defaults->track_uuid;

    if (event->type == TP_PERFETTO_COUNTER && event->has_double_counter_value)
        read_real(reading, uuid, event->double_counter_value);
    else if (event->type == TP_PERFETTO_COUNTER)
        read_whole(reading, uuid, event->counter_value, slice);
    read_extras(reading, slice);
}
