#include "sources/chrome/events.h"

#include "base/text.h"
#include "model/names.h"

enum { WRITER = 1 };

static const struct tp_cause malformed = {
    .name = "json_malformed_event",
    .severity = TP_WARNING,
    .message = "{#event} {was|were} skipped: a field is missing or invalid, such as {detail}.",
};

static const struct tp_cause unread = {
    .name = "json_unread_event",
    .severity = TP_NOTE,
    .message = "{#event} {is|are} of kinds that are not read, such as flows and object snapshots.",
};

static const struct tp_cause clang_total = {
    .name = "json_clang_total",
    .severity = TP_NOTE,
    .message = "{#event} {is|are} clang's totals of the other events, and {was|were} left out.",
};

/* An argument that is a number or a string. Both are offsets into `texts`. */
struct tp_chrome_arg {
    size_t key;
    size_t value;
};

/* Gathering */

static inline size_t keep_text(struct tp_chrome_events *events, const char *text, size_t size)
{
    size_t start = events->texts.size;
    uint8_t *copy = tp_buffer_extend(&events->texts, size + 1);

    memcpy(copy, text, size);
    copy[size] = '\0';
    return start;
}

void tp_chrome_begin_event(struct tp_chrome_events *events)
{
    events->texts.size = events->args.count = events->present = 0;
}

void tp_chrome_arg_key(struct tp_chrome_events *events, const char *text, size_t size)
{
    events->latest_key = keep_text(events, text, size);
}

void tp_chrome_event_value(struct tp_chrome_events *events, enum tp_chrome_field field,
                           const char *text, size_t size)
{
    if (field >= TP_CHROME_PHASE) {
        events->fields[field - TP_CHROME_PHASE].start = keep_text(events, text, size);
        events->fields[field - TP_CHROME_PHASE].size = size;
        events->present |= 1U << field;
    } else if (field == TP_CHROME_ARG) {
        TP_PUSH(&events->args,
                (struct tp_chrome_arg){events->latest_key, keep_text(events, text, size)});
    }
}

/* Reading what was gathered */

static bool has(const struct tp_chrome_events *events, enum tp_chrome_field field)
{
    return events->present >> field & 1;
}

static const char *text_at(const struct tp_chrome_events *events, size_t offset)
{
    return (const char *)events->texts.bytes + offset;
}

/* Returns "" for a field that is absent. */
static const char *text_of(const struct tp_chrome_events *events, enum tp_chrome_field field)
{
    return has(events, field) ? text_at(events, events->fields[field - TP_CHROME_PHASE].start) : "";
}

static size_t size_of(const struct tp_chrome_events *events, enum tp_chrome_field field)
{
    return has(events, field) ? events->fields[field - TP_CHROME_PHASE].size : 0;
}

static bool read_time(const struct tp_chrome_events *events, enum tp_chrome_field field,
                      int64_t *time)
{
    return has(events, field) &&
           tp_chrome_time(text_of(events, field), size_of(events, field), time);
}

/* Returns NULL if there is none. */
static const char *arg_named(const struct tp_chrome_events *events, const char *key)
{
    for (size_t i = 0; i < events->args.count; i++) {
        if (tp_equal(text_at(events, events->args.items[i].key), key))
            return text_at(events, events->args.items[i].value);
    }
    return NULL;
}

/* Returns `first`, a space and `second`, valid until the next call. */
static const char *joined(struct tp_chrome_events *events, const char *first, const char *second)
{
    events->scratch.size = 0;
    tp_append_string(&events->scratch, first);
    if (first[0] != '\0' && second[0] != '\0')
        tp_append_byte(&events->scratch, ' ');
    tp_append_string(&events->scratch, second);
    return tp_buffer_string(&events->scratch);
}

static void lose_for(struct tp_chrome_events *events, const char *key)
{
    tp_lose_because(events->kit->losses, &malformed, 1, "%s", key);
}

/* Threads */

/* An id that is not a 32-bit number is replaced by a spare number. Its text is then returned, to be
 * used as a name. */
static const char *read_id(struct tp_chrome_events *events, enum tp_chrome_field field, int32_t *id)
{
    const char *text = text_of(events, field);
    size_t size = size_of(events, field);
    int64_t number = 0;

    if (size == 0 || (tp_chrome_integer(text, size, &number) && number == (int32_t)number)) {
        *id = (int32_t)number;
        return NULL;
    }
    *id = TP_FIRST_SPARE_ID + (int32_t)tp_intern(&events->odd_ids, text, size);
    return text;
}

static uint32_t name_if_unnamed(struct tp_threads *threads, uint32_t track, const char *name)
{
    if (name != NULL && tp_track_at(threads, track)->name == NULL)
        tp_name_track(threads, track, name);
    return track;
}

static uint32_t process_of(struct tp_chrome_events *events)
{
    struct tp_threads *threads = &events->kit->threads;
    int32_t pid;
    const char *name = read_id(events, TP_CHROME_PID, &pid);

    return name_if_unnamed(threads, tp_process_track(threads, pid), name);
}

static uint32_t thread_of(struct tp_chrome_events *events)
{
    struct tp_threads *threads = &events->kit->threads;
    int32_t pid, tid;

    if (read_id(events, TP_CHROME_PID, &pid) != NULL)
        process_of(events);

    const char *name = read_id(events, TP_CHROME_TID, &tid);

    return name_if_unnamed(threads, tp_thread_track(threads, pid, tid), name);
}

/* CMake gives its only thread the tid 0, so that is taken as the main thread. Bazel has both a
 * thread 0 and a main thread, which stay apart. */
static void resolve_thread_zero(struct tp_threads *threads, uint32_t track)
{
    int32_t pid = tp_track_at(threads, tp_track_at(threads, track)->parent)->id;

    if (pid == 0) {
        name_if_unnamed(threads, track, "main");
    } else if (tp_map_get(&threads->by_pid_and_tid, tp_pair((uint32_t)pid, (uint32_t)pid)) == 0) {
        uint32_t main_thread = tp_thread_track(threads, pid, pid);

        tp_name_track(threads, main_thread, tp_track_at(threads, track)->name);
        tp_track_at(threads, track)->same_as = main_thread;
    }
}

static void read_metadata(struct tp_chrome_events *events)
{
    const char *kind = text_of(events, TP_CHROME_NAME);

    if (tp_equal(kind, "thread_name"))
        tp_name_track(&events->kit->threads, thread_of(events), arg_named(events, "name"));
    else if (tp_equal(kind, "process_name"))
        tp_name_track(&events->kit->threads, process_of(events), arg_named(events, "name"));
}

/* Slices */

static uint32_t method_of(struct tp_chrome_events *events, enum tp_slice_action action)
{
    struct tp_slices *slices = &events->kit->slices;
    const char *name = text_of(events, TP_CHROME_NAME);
    const char *category = text_of(events, TP_CHROME_CATEGORY);
    const char *arg = events->slice_arg != NULL ? arg_named(events, events->slice_arg) : NULL;

    /* An end event seldom repeats the arguments, so it cannot be matched by a name that includes
     * one. */
    if (action == TP_SLICE_END && (name[0] == '\0' || events->slice_arg != NULL))
        return 0;

    uint32_t name_id = tp_slice_name(slices, arg != NULL ? joined(events, name, arg) : name);

    return tp_slice_method(slices, name_id,
                           category[0] != '\0' ? tp_slice_name(slices, category) : 0);
}

static void add_on_thread(struct tp_chrome_events *events, struct tp_time time,
                          struct tp_slice_event slice)
{
    slice.track = thread_of(events);
    slice.method = method_of(events, slice.action);

    /* Node gives instants an earlier time but the current CPU time, so that is ignored. */
    slice.has_cpu_time = slice.action != TP_SLICE_INSTANT &&
                         read_time(events, TP_CHROME_CPU_TS, &slice.cpu_time) &&
                         slice.cpu_time >= 0;
    if (!slice.has_cpu_time)
        slice.cpu_time = 0;
    tp_add_slice(&events->kit->slices, time, WRITER, &slice);
}

static void read_complete(struct tp_chrome_events *events, struct tp_time time)
{
    struct tp_slice_event slice = {.action = TP_SLICE_COMPLETE};
    bool has_duration = read_time(events, TP_CHROME_DUR, &slice.duration);

    if (time.nanoseconds == TP_CHROME_ZERO_TIME && arg_named(events, "avg ms") != NULL &&
        tp_starts_with(text_of(events, TP_CHROME_NAME), "Total ")) {
        tp_lose(events->kit->losses, &clang_total, 1);
        return;
    }
    if (!has_duration && has(events, TP_CHROME_DUR)) {
        lose_for(events, "dur");
        return;
    }
    if (!read_time(events, TP_CHROME_CPU_DUR, &slice.cpu_duration))
        slice.cpu_duration = 0;

    /* Chrome gives no duration, or -1, to a slice that was open when tracing stopped. */
    if (!has_duration || slice.duration < 0)
        slice = (struct tp_slice_event){.action = TP_SLICE_BEGIN};
    add_on_thread(events, time, slice);
}

static void read_instant(struct tp_chrome_events *events, struct tp_time time)
{
    struct tp_slice_event slice = {.action = TP_SLICE_INSTANT};
    char scope = text_of(events, TP_CHROME_INSTANT_SCOPE)[0];

    if (scope != 'p' && scope != 'g') {
        add_on_thread(events, time, slice);
        return;
    }
    slice.track =
        tp_named_track(&events->kit->threads, scope == 'p' ? process_of(events) : 0, "instants");
    slice.method = method_of(events, slice.action);
    tp_add_slice(&events->kit->slices, time, WRITER, &slice);
}

/* Returns a number for the event's id together with the given fields. */
static uint64_t cookie_of(struct tp_chrome_events *events, uint32_t fields)
{
    struct tp_buffer *key = &events->scratch;

    key->size = 0;
    fields |= 1U << TP_CHROME_ID | 1U << TP_CHROME_LOCAL_ID | 1U << TP_CHROME_ID_SCOPE;
    for (int field = TP_CHROME_PHASE; field <= TP_CHROME_INSTANT_SCOPE; field++) {
        if (fields >> field & 1)
            tp_append(key, text_of(events, field), size_of(events, field) + 1);
    }
    return tp_slice_cookie(key->bytes, key->size);
}

/* Slices with the same id nest. In the older phases S and F, the name must match too. */
static void read_async(struct tp_chrome_events *events, struct tp_time time,
                       enum tp_slice_action action, bool nests)
{
    bool is_local = has(events, TP_CHROME_LOCAL_ID);
    uint32_t fields = 1U << TP_CHROME_CATEGORY | (is_local ? 1U << TP_CHROME_PID : 0) |
                      (nests ? 0 : 1U << TP_CHROME_NAME);
    struct tp_slice_event slice = {.action = action, .cookie = cookie_of(events, fields)};

    if (!is_local && !has(events, TP_CHROME_ID)) {
        lose_for(events, "id");
        return;
    }
    slice.track =
        tp_named_track(&events->kit->threads, process_of(events), text_of(events, TP_CHROME_NAME));
    slice.method = method_of(events, action);
    tp_add_slice(&events->kit->slices, time, WRITER, &slice);
}

/* Counters and profiles */

static void read_counters(struct tp_chrome_events *events, struct tp_time time)
{
    char *name =
        tp_strdup(joined(events, text_of(events, TP_CHROME_NAME), text_of(events, TP_CHROME_ID)));
    uint32_t process = process_of(events);
    bool has_value = false;

    for (size_t i = 0; i < events->args.count; i++) {
        struct tp_chrome_arg arg = events->args.items[i];
        struct tp_counter_key key = {.name = joined(events, name, text_at(events, arg.key)),
                                     .owner = process};

        has_value |=
            tp_add_counter_text(&events->kit->counters, time, key, text_at(events, arg.value));
    }
    if (!has_value && events->args.count > 0)
        lose_for(events, "a counter's value");
    free(name);
}

/* A `Profile` event comes from the thread that is sampled, and its chunks from the sampler's. */
static void read_profile(struct tp_chrome_events *events, bool is_chunk)
{
    uint64_t key = cookie_of(events, 1U << TP_CHROME_PID);

    tp_v8_end_chunk(&events->samples, key, thread_of(events), is_chunk);
}

static void read_timed(struct tp_chrome_events *events, char phase, struct tp_time time)
{
    switch (phase) {
    case 'X':
        read_complete(events, time);
        break;
    case 'B':
        add_on_thread(events, time, (struct tp_slice_event){.action = TP_SLICE_BEGIN});
        break;
    case 'E':
        add_on_thread(events, time, (struct tp_slice_event){.action = TP_SLICE_END});
        break;
    case 'i':
    case 'I':
    case 'R':
        /* Older versions of DevTools put a whole profile in one instant. */
        if (tp_equal(text_of(events, TP_CHROME_NAME), "CpuProfile"))
            tp_v8_end_chunk(&events->samples, 2 * events->count, thread_of(events), false);
        else
            read_instant(events, time);
        break;
    case 'b':
    case 'S':
        read_async(events, time, TP_SLICE_BEGIN, phase == 'b');
        break;
    case 'e':
    case 'F':
        read_async(events, time, TP_SLICE_END, phase == 'e');
        break;
    case 'n':
        read_async(events, time, TP_SLICE_INSTANT, true);
        break;
    case 'C':
        read_counters(events, time);
        break;
    default:
        tp_lose(events->kit->losses, &unread, 1);
    }
}

void tp_chrome_end_event(struct tp_chrome_events *events)
{
    char phase = text_of(events, TP_CHROME_PHASE)[0];
    int64_t ts;

    if (events->present == 0) /* Some writers end their list with {}. */
        return;
    events->count++;
    if (phase == '\0')
        lose_for(events, "ph");
    else if (phase == 'M')
        read_metadata(events);
    else if (phase == 'P' && tp_starts_with(text_of(events, TP_CHROME_NAME), "Profile"))
        read_profile(events, tp_equal(text_of(events, TP_CHROME_NAME), "ProfileChunk"));
    else if (read_time(events, TP_CHROME_TS, &ts))
        read_timed(events, phase, tp_chrome_time_of(ts));
    else
        lose_for(events, "ts");
}

void tp_chrome_finish_events(struct tp_chrome_events *events)
{
    struct tp_threads *threads = &events->kit->threads;

    for (uint32_t track = 1; track < threads->tracks.count; track++) {
        const struct tp_track *about = tp_track_at(threads, track);

        if (about->type == TP_TRACK_THREAD && about->id == 0)
            resolve_thread_zero(threads, track);
    }
    tp_set_loss_totals(events->kit->losses, "event", events->count);
}

void tp_chrome_events_deinit(struct tp_chrome_events *events)
{
    tp_v8_samples_deinit(&events->samples);
    tp_buffer_deinit(&events->texts);
    free(events->args.items);
    tp_interner_deinit(&events->odd_ids);
    tp_buffer_deinit(&events->scratch);
}
