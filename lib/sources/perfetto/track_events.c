#include "sources/perfetto/track_events.h"

#include "sources/perfetto/track_counters.h"
#include "sources/perfetto/wire.h"

/* LegacyEvent.instant_event_scope */
enum { SCOPE_GLOBAL = 1, SCOPE_PROCESS = 2 };

static const Perfetto__LegacyEvent no_legacy_event = PERFETTO__LEGACY_EVENT__INIT;
static const Perfetto__TrackEventDefaults no_defaults = PERFETTO__TRACK_EVENT_DEFAULTS__INIT;

static const struct tp_cause not_a_slice = {
    .name = "perfetto_unread_track_event",
    .severity = TP_NOTE,
    .message = "{#track event} {was|were} not read: only slices and counter tracks are.",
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
    .message = "{#asynchronous event} {has|have} no id, and {was|were} skipped.",
};

/* One event and what it is read against. */
struct reading {
    struct tp_slices *slices;
    struct tp_threads *threads;
    struct tp_perfetto_owners *owners;
    struct tp_perfetto_clocks *clocks;
    struct tp_perfetto_sequence *sequence;
    const Perfetto__TrackEvent *event;
    const Perfetto__LegacyEvent *legacy;
    const Perfetto__TrackEventDefaults *defaults;
};

/* Times */

/* The event's own time outranks the packet's. Returns false if it cannot be known. */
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
    tp_lose(reading->slices->losses, &unknown_name, iid != 0);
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
    uint64_t uuid = event->has_track_uuid ? event->track_uuid : reading->defaults->track_uuid;

    if (uuid != 0)
        return tp_perfetto_track_by_uuid(reading->owners, uuid);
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

void tp_perfetto_read_track_event(struct tp_kit *kit, struct tp_perfetto_owners *owners,
                                  struct tp_perfetto_timeline *timeline,
                                  struct tp_perfetto_sequence *sequence, struct tp_time time,
                                  const Perfetto__TrackEvent *event)
{
    struct tp_slices *slices = &kit->slices;
    const Perfetto__TrackEventDefaults *defaults = sequence->defaults->track_event_defaults;
    const struct reading reading = {
        .slices = slices,
        .threads = slices->threads,
        .owners = owners,
        .clocks = &timeline->clocks,
        .sequence = sequence,
        .event = event,
        .legacy = event->legacy_event != NULL ? event->legacy_event : &no_legacy_event,
        .defaults = defaults != NULL ? defaults : &no_defaults,
    };

    if (!read_time(&reading, &time)) {
        tp_lose(slices->losses, &delta_without_state, 1);
        return;
    }

    sequence->has_track_events = true;
    sequence->last_event_time = time;

    int phase = phase_of(&reading);
    struct meaning meaning = meaning_of(phase);
    struct tp_slice_event slice = {.action = meaning.action};

    read_cpu_time(&reading, &slice);
    tp_perfetto_read_track_counters(
        &(struct tp_perfetto_counter_event){kit, owners, sequence, time, event, reading.defaults},
        &slice);
    if (!meaning.is_slice) {
        tp_perfetto_timeline_extend(timeline, time);
        tp_lose(slices->losses, &not_a_slice, event->type != TP_PERFETTO_COUNTER);
        return;
    }
    if (!meaning.is_async) {
        place_sync(&reading, &slice);
    } else if (!place_async(&reading, phase, &slice)) {
        tp_lose(slices->losses, &missing_id, 1);
        return;
    }
    tp_add_slice(slices, time, sequence->number, &slice);
}
