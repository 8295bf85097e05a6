#include "sources/perfetto/track_events.h"

#include "sources/perfetto/wire.h"

/* LegacyEvent.instant_event_scope */
enum { SCOPE_GLOBAL = 1, SCOPE_PROCESS = 2 };

static const Perfetto__LegacyEvent no_legacy_event = PERFETTO__LEGACY_EVENT__INIT;
static const Perfetto__TrackEventDefaults no_defaults = PERFETTO__TRACK_EVENT_DEFAULTS__INIT;

static const struct tp_cause not_a_slice = {
    .name = "perfetto_unread_track_event",
    .severity = TP_NOTE,
    .message = "{#track event} {was|were} not read: only slices and counter tracks are read.",
};

static const struct tp_cause unknown_name = {
    .name = "track_event_unknown_name",
    .severity = TP_WARNING,
    .message = "{#slice} {has|have} no name: the interned name is missing from the trace.",
};

static const struct tp_cause delta_without_state = {
    .name = "track_event_skipped_timestamp_delta_without_valid_state",
    .severity = TP_WARNING,
    .message = "{#track event} {was|were} skipped: {its time is|their times are} relative to a "
               "packet that was lost.",
};

static const struct tp_cause missing_id = {
    .name = "track_event_parser_errors",
    .severity = TP_WARNING,
    .message = "{#track event} {is|are} asynchronous but {has|have} no id, and {was|were} skipped.",
};

static const struct tp_cause undescribed = {
    .name = "track_event_counter_invalid_track_uuid",
    .severity = TP_NOTE,
    .message = "{#counter value} {was|were} left out: the descriptor of {its|their} track is "
               "missing from the trace.",
};

/* One event, and the state that is needed to read it. */
struct reading {
    struct tp_kit *kit;
    struct tp_slices *slices;
    struct tp_threads *threads;
    struct tp_perfetto_tracks *tracks;
    struct tp_perfetto_clocks *clocks;
    struct tp_perfetto_sequence *sequence;
    const Perfetto__TrackEvent *event;
    const Perfetto__LegacyEvent *legacy;
    const Perfetto__TrackEventDefaults *defaults;
    uint64_t track_uuid;
};

/* Times */

/* The event's own time replaces the packet's. Returns false if it is a delta from a lost packet. */
static bool read_time(const struct reading *reading, struct tp_time *time)
{
    const Perfetto__TrackEvent *event = reading->event;
    struct tp_perfetto_sequence *sequence = reading->sequence;
    uint64_t microseconds = (uint64_t)event->timestamp_absolute_us;

    if (event->has_timestamp_delta_us) {
        if (!sequence->has_running_times)
            return false;
        sequence->monotonic_us += (uint64_t)event->timestamp_delta_us;
        microseconds = sequence->monotonic_us;
    } else if (microseconds == 0) {
        return true;
    }
    *time = tp_perfetto_read_clock(reading->clocks, sequence->number, TP_PERFETTO_CLOCK_MONOTONIC,
                                   microseconds * TP_PERFETTO_MICROSECOND);
    return true;
}

/* Any event can advance the CPU time, so call this for all of them. 0 is a reading too. */
static void read_cpu_time(const struct reading *reading, struct tp_slice_event *slice)
{
    const Perfetto__TrackEvent *event = reading->event;
    struct tp_perfetto_sequence *sequence = reading->sequence;
    uint64_t time = (uint64_t)event->thread_time_absolute_us * TP_PERFETTO_MICROSECOND;

    slice->has_cpu_time = event->has_thread_time_absolute_us;
    if (event->has_thread_time_delta_us && sequence->has_running_times) {
        slice->has_cpu_time = true;
        sequence->thread_time_us += (uint64_t)event->thread_time_delta_us;
        time = sequence->thread_time_us * TP_PERFETTO_MICROSECOND;
    }
    slice->cpu_time = (int64_t)time;
}

/* Counters. A thread's CPU time goes into its slices, and every other counter gets a track. */

/* Without its descriptor, a value could be a delta or be scaled. This then returns NULL and counts
 * a loss. */
static const struct tp_perfetto_counter *find_counter(const struct reading *reading, uint64_t uuid)
{
    const struct tp_perfetto_counter *counter = tp_perfetto_counter_at(reading->tracks, uuid);

    if (counter == NULL)
        tp_lose(reading->kit->losses, &undescribed, 1);
    return counter;
}

static void read_integer(const struct reading *reading, uint64_t uuid, int64_t recorded,
                         struct tp_slice_event *slice)
{
    const struct tp_perfetto_counter *counter = find_counter(reading, uuid);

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
        tp_add_counter(&reading->kit->counters, reading->sequence->last_event_time, counter->key,
                       (int64_t)value);
    }
}

static void read_real(const struct reading *reading, uint64_t uuid, double recorded)
{
    const struct tp_perfetto_counter *counter = find_counter(reading, uuid);

    if (counter == NULL)
        return;

    union {
        uint64_t bits;
        double value;
    } sum = {counter->incremental ? tp_map_get(&reading->sequence->real_counters, uuid) : 0};

    sum.value += recorded * (double)counter->multiplier;
    if (counter->incremental)
        tp_map_set(&reading->sequence->real_counters, uuid, sum.bits);
    tp_add_real_counter(&reading->kit->counters, reading->sequence->last_event_time, counter->key,
                        sum.value);
}

/* Any event can carry extra values. Its own list of their tracks replaces the default list. */
static void read_counters(const struct reading *reading, struct tp_slice_event *slice)
{
    const Perfetto__TrackEvent *event = reading->event;
    const uint64_t *uuids = event->extra_counter_track_uuids;
    size_t count = event->n_extra_counter_track_uuids;

    if (event->type == TP_PERFETTO_COUNTER && event->has_double_counter_value)
        read_real(reading, reading->track_uuid, event->double_counter_value);
    else if (event->type == TP_PERFETTO_COUNTER)
        read_integer(reading, reading->track_uuid, event->counter_value, slice);

    if (count == 0) {
        uuids = reading->defaults->extra_counter_track_uuids;
        count = reading->defaults->n_extra_counter_track_uuids;
    }
    for (size_t i = 0; i < count && i < event->n_extra_counter_values; i++)
        read_integer(reading, uuids[i], event->extra_counter_values[i], slice);

    uuids = event->extra_double_counter_track_uuids;
    count = event->n_extra_double_counter_track_uuids;
    if (count == 0) {
        uuids = reading->defaults->extra_double_counter_track_uuids;
        count = reading->defaults->n_extra_double_counter_track_uuids;
    }
    for (size_t i = 0; i < count && i < event->n_extra_double_counter_values; i++)
        read_real(reading, uuids[i], event->extra_double_counter_values[i]);
}

/* Names */

/* Returns 0 if there is no such entry. */
static uint32_t interned_name(const struct reading *reading, enum tp_perfetto_table table,
                              uint64_t iid)
{
    struct tp_perfetto_interned *entry = tp_perfetto_find_interned(reading->sequence, table, iid);

    if (entry == NULL)
        return 0;
    if (entry->resolved == 0) {
        const Perfetto__EventName *message = entry->message;

        entry->resolved =
            tp_slice_name(reading->slices, message->name != NULL ? message->name : "");
    }
    return entry->resolved;
}

/* A slice whose name is missing is kept, since its end would otherwise close its parent. */
static uint32_t name_of(const struct reading *reading)
{
    const Perfetto__TrackEvent *event = reading->event;
    uint64_t iid = event->name_iid != 0 ? event->name_iid : reading->legacy->name_iid;
    uint32_t name = iid != 0 ? interned_name(reading, TP_PERFETTO_EVENT_NAMES, iid) : 0;

    if (name != 0)
        return name;
    tp_lose(reading->kit->losses, &unknown_name, iid != 0);
    return tp_slice_name(reading->slices, event->name != NULL ? event->name : "");
}

/* Returns the first of the event's categories, or 0. */
static uint32_t category_of(const struct reading *reading)
{
    const Perfetto__TrackEvent *event = reading->event;

    if (event->n_category_iids > 0)
        return interned_name(reading, TP_PERFETTO_EVENT_CATEGORIES, event->category_iids[0]);
    if (event->n_categories > 0)
        return tp_slice_name(reading->slices, event->categories[0]);
    return 0;
}

/* Tracks */

static uint32_t default_track(const struct reading *reading)
{
    return tp_named_track(reading->threads, 0, "Default Track");
}

static uint32_t track_of(const struct reading *reading)
{
    const Perfetto__TrackEvent *event = reading->event;
    const Perfetto__LegacyEvent *legacy = reading->legacy;
    const struct tp_perfetto_sequence *sequence = reading->sequence;

    if (reading->track_uuid != 0)
        return tp_perfetto_track_by_uuid(reading->tracks, reading->track_uuid);
    if (legacy->has_pid_override && legacy->has_tid_override)
        return tp_thread_track(reading->threads, legacy->pid_override, legacy->tid_override);
    if (legacy->has_pid_override)
        return tp_process_track(reading->threads, legacy->pid_override);
    if (sequence->has_thread && legacy->has_tid_override)
        return tp_thread_track(reading->threads, sequence->pid, legacy->tid_override);

    /* A uuid of 0 asks for the default track, but in a legacy event it only cancels the default. */
    if (sequence->has_thread && !(event->has_track_uuid && event->has_type))
        return tp_thread_track(reading->threads, sequence->pid, sequence->tid);
    return default_track(reading);
}

static uint32_t process_of(const struct reading *reading)
{
    return tp_track_owner(reading->threads, track_of(reading), TP_TRACK_PROCESS);
}

static uint32_t scoped_track_of(const struct reading *reading)
{
    int32_t scope = reading->legacy->instant_event_scope;

    if (scope != SCOPE_GLOBAL && scope != SCOPE_PROCESS)
        return track_of(reading);

    uint32_t process = scope == SCOPE_PROCESS ? process_of(reading) : 0;
    return process != 0 ? process : default_track(reading);
}

/* The phases b, n and e nest under one id. The older S, T, p and F match by name too. */
static bool place_async(const struct reading *reading, int phase, struct tp_slice_event *slice)
{
    const Perfetto__LegacyEvent *legacy = reading->legacy;
    struct tp_slices *slices = reading->slices;

    if (!legacy->has_unscoped_id && !legacy->has_global_id && !legacy->has_local_id)
        return false;

    uint32_t process = process_of(reading);
    uint32_t name = name_of(reading);
    bool nests = phase == 'b' || phase == 'n' || phase == 'e';
    const uint64_t key[] = {
        legacy->unscoped_id | legacy->global_id | legacy->local_id,
        legacy->has_local_id ? process : 0,
        legacy->id_scope != NULL ? tp_slice_name(slices, legacy->id_scope) : 0,
        category_of(reading),
        nests ? 0 : name,
    };

    slice->cookie = tp_slice_cookie(key, sizeof key);
    slice->track = tp_named_track(reading->threads, process, tp_interned(&slices->names, name));
    if (slice->action != TP_SLICE_END)
        slice->method = tp_slice_method(slices, name, category_of(reading));
    return true;
}

/* Phases */

static int phase_of(const struct reading *reading)
{
    if (reading->legacy->has_phase)
        return reading->legacy->phase;
    switch (reading->event->type) {
    case TP_PERFETTO_SLICE_BEGIN:
        return 'B';
    case TP_PERFETTO_SLICE_END:
        return 'E';
    case TP_PERFETTO_INSTANT:
        return 'I';
    default:
        return 0;
    }
}

struct meaning {
    bool is_slice;
    bool is_async;
    enum tp_slice_action action;
};

static struct meaning meaning_of(int phase)
{
    static const struct meaning meanings[] = {
        ['B'] = {true, false, TP_SLICE_BEGIN},   ['E'] = {true, false, TP_SLICE_END},
        ['I'] = {true, false, TP_SLICE_INSTANT}, ['i'] = {true, false, TP_SLICE_INSTANT},
        ['R'] = {true, false, TP_SLICE_INSTANT}, ['X'] = {true, false, TP_SLICE_COMPLETE},
        ['b'] = {true, true, TP_SLICE_BEGIN},    ['e'] = {true, true, TP_SLICE_END},
        ['S'] = {true, true, TP_SLICE_BEGIN},    ['F'] = {true, true, TP_SLICE_END},
        ['n'] = {true, true, TP_SLICE_INSTANT},  ['T'] = {true, true, TP_SLICE_INSTANT},
        ['p'] = {true, true, TP_SLICE_INSTANT},
    };

    return (size_t)phase < TP_COUNT_OF(meanings) ? meanings[phase] : meanings[0];
}

static int64_t duration_of(int64_t microseconds)
{
    return TP_MIN(TP_MAX(microseconds, 0), INT64_MAX / TP_PERFETTO_MICROSECOND) *
           TP_PERFETTO_MICROSECOND;
}

static void place_sync(const struct reading *reading, struct tp_slice_event *slice)
{
    slice->track = scoped_track_of(reading);
    if (slice->action != TP_SLICE_END)
        slice->method = tp_slice_method(reading->slices, name_of(reading), category_of(reading));
    if (slice->action != TP_SLICE_COMPLETE)
        return;
    slice->duration = duration_of(reading->legacy->duration_us);
    slice->cpu_duration = duration_of(reading->legacy->thread_duration_us);
}

void tp_perfetto_read_track_event(struct tp_kit *kit, struct tp_perfetto_tracks *tracks,
                                  struct tp_perfetto_clocks *clocks,
                                  struct tp_perfetto_sequence *sequence, struct tp_time time,
                                  const Perfetto__TrackEvent *event)
{
    const Perfetto__TrackEventDefaults *defaults = sequence->defaults->track_event_defaults;
    struct reading reading = {
        .kit = kit,
        .slices = &kit->slices,
        .threads = &kit->threads,
        .tracks = tracks,
        .clocks = clocks,
        .sequence = sequence,
        .event = event,
        .legacy = event->legacy_event != NULL ? event->legacy_event : &no_legacy_event,
        .defaults = defaults != NULL ? defaults : &no_defaults,
    };

    if (!read_time(&reading, &time)) {
        tp_lose(kit->losses, &delta_without_state, 1);
        return;
    }
    reading.track_uuid = event->has_track_uuid ? event->track_uuid : reading.defaults->track_uuid;
    sequence->has_track_events = true;
    sequence->last_event_time = time;

    int phase = phase_of(&reading);
    struct meaning meaning = meaning_of(phase);
    struct tp_slice_event slice = {.action = meaning.action};

    read_cpu_time(&reading, &slice);
    read_counters(&reading, &slice);
    if (!meaning.is_slice) {
        tp_timeline_extend(&kit->timeline, time);
        tp_lose(kit->losses, &not_a_slice, event->type != TP_PERFETTO_COUNTER);
        return;
    }
    if (!meaning.is_async) {
        place_sync(&reading, &slice);
    } else if (!place_async(&reading, phase, &slice)) {
        tp_lose(kit->losses, &missing_id, 1);
        return;
    }
    tp_add_slice(&kit->slices, time, sequence->number, &slice);
}
