#include "sources/common/counters.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

/* An item of the timeline. */
struct reading {
    uint8_t item;
    bool is_real;
    uint32_t id;
    union {
        int64_t whole;
        double real;
    };
};

static uint32_t id_of(struct tp_counters *counters, struct tp_counter_key key)
{
    key.name = key.name != NULL ? tp_intern_string(&counters->texts, key.name) : NULL;
    key.unit = key.unit != NULL ? tp_intern_string(&counters->texts, key.unit) : NULL;
    key.cpu = key.of_cpu ? key.cpu : -1;
    return tp_intern(&counters->keys, &key, sizeof key);
}

void tp_add_counter(struct tp_counters *counters, struct tp_time time, struct tp_counter_key key,
                    int64_t value)
{
    struct reading reading = {.item = TP_ITEM_COUNTER, .id = id_of(counters, key), .whole = value};

    tp_timeline_add(counters->timeline, time, &reading, sizeof reading);
}

void tp_add_real_counter(struct tp_counters *counters, struct tp_time time,
                         struct tp_counter_key key, double value)
{
    struct reading reading = {
        .item = TP_ITEM_COUNTER, .is_real = true, .id = id_of(counters, key), .real = value};

    if (fabs(value) < (double)INT64_MAX && (double)(int64_t)value == value)
        tp_add_counter(counters, time, key, (int64_t)value);
    else
        tp_timeline_add(counters->timeline, time, &reading, sizeof reading);
}

bool tp_add_counter_text(struct tp_counters *counters, struct tp_time time,
                         struct tp_counter_key key, const char *text)
{
    enum { DECIMAL = 10 };
    char *end;

    errno = 0;

    int64_t whole = strtoll(text, &end, DECIMAL);

    if (end != text && *end == '\0' && errno == 0) {
        tp_add_counter(counters, time, key, whole);
        return true;
    }

    double real = strtod(text, &end);

    if (end == text || *end != '\0' || !isfinite(real))
        return false;
    tp_add_real_counter(counters, time, key, real);
    return true;
}

static uint32_t define_track(struct tp_counters *counters, struct tp_counter_key key,
                             struct tp_writer *out)
{
    struct tp_threads *threads = counters->threads;
    uint32_t thread = tp_track_owner(threads, key.owner, TP_TRACK_THREAD);
    uint32_t process = tp_track_owner(threads, key.owner, TP_TRACK_PROCESS);
    struct tp_counter_track row = {.name = key.name,
                                   .unit = key.unit,
                                   .scope = key.cpu >= 0 ? TP_COUNTER_TRACK_CPU
                                                         : TP_COUNTER_TRACK_GLOBAL,
                                   .cpu = key.cpu};

    if (row.name == NULL && key.owner != 0)
        row.name = tp_track_at(threads, key.owner)->name;
    if (thread != 0) {
        row.scope = TP_COUNTER_TRACK_THREAD;
    } else if (process != 0) {
        int32_t pid = tp_track_at(threads, process)->id;

        row.scope = TP_COUNTER_TRACK_PROCESS;
        thread = tp_thread_track(threads, pid, pid);
    }
    row.thread_id = thread != 0 ? tp_track_row(threads, thread, out) : 0;
    return tp_define_counter_track(out, &row);
}

/* A thread's process may not be known until now. Its threads then share one row for a counter of
 * the process. */
static uint32_t row_of(struct tp_counters *counters, uint32_t id, struct tp_writer *out)
{
    if (id < counters->rows.count && counters->rows.items[id] != 0)
        return counters->rows.items[id];

    struct tp_counter_key key = *(const struct tp_counter_key *)tp_interned(&counters->keys, id);
    uint32_t process = tp_track_owner(counters->threads, key.owner, TP_TRACK_PROCESS);

    if (key.of_process && process != 0)
        key.owner = process;
    key.of_process = false;

    uint32_t shared = tp_intern(&counters->keys, &key, sizeof key);

    TP_EXTEND(&counters->rows, counters->keys.keys.count + 1);
    if (counters->rows.items[shared] == 0)
        counters->rows.items[shared] = define_track(counters, key, out);
    return counters->rows.items[id] = counters->rows.items[shared];
}

void tp_put_counter_now(struct tp_counters *counters, int64_t ts, struct tp_counter_key key,
                        int64_t value, struct tp_writer *out)
{
    uint32_t track = row_of(counters, id_of(counters, key), out);

    tp_put_counter(out, &(struct tp_counter){.ts = ts, .track = track, .value = value});
}

/* Writes the fewest digits that give the same number back. */
static void format_real(char *text, size_t size, double value)
{
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, size, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            return;
    }
}

void tp_write_counter(struct tp_counters *counters, int64_t ts, struct tp_cursor item,
                      struct tp_writer *out)
{
    char real[sizeof "-1.2345678901234567e-308"] = "";
    struct reading reading;

    memcpy(&reading, item.next, sizeof reading);
    if (reading.is_real)
        format_real(real, sizeof real, reading.real);
    tp_put_counter(out, &(struct tp_counter){.ts = ts,
                                             .track = row_of(counters, reading.id, out),
                                             .value = reading.is_real ? 0 : reading.whole,
                                             .real = real});
}

void tp_counters_deinit(struct tp_counters *counters)
{
    tp_interner_deinit(&counters->texts);
    tp_interner_deinit(&counters->keys);
    free(counters->rows.items);
}
