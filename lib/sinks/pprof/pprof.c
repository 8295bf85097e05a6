/* What pprof needs besides the sums: each thread's labels, the start time and the period. */
#include "sinks/pprof/pprof.h"

#include "base/text.h"
#include "model/label_text.h"
#include "model/names.h"
#include "model/pprof_notes.h"
#include "profile/location.h"
#include "profile/summing.h"

struct label_set {
    struct tp_profile *profile;
    TP_VEC(struct tp_pprof_label) labels;
    struct tp_map positions; /* by the address of the key */
};

/* pprof wants one label for each key, so the later wins. It has no empty labels. */
static void set_label(struct label_set *set, const char *key, const char *text, int64_t number)
{
    if (text[0] == '\0' && number == 0)
        return;

    struct tp_pprof_label label = {tp_profile_name(set->profile, key),
                                   tp_profile_name(set->profile, text), number};
    uint32_t position = tp_map_number(&set->positions, (uintptr_t)label.key);

    TP_EXTEND(&set->labels, position);
    set->labels.items[position - 1] = label;
}

static void set_labels(struct label_set *set, struct tp_texts pairs)
{
    for (size_t i = 0; i < pairs.count; i++) {
        const char *value = tp_split_label(&set->profile->text, pairs.items[i]);

        set_label(set, tp_profile_take_name(set->profile), value, 0);
    }
}

static int compare_labels(const void *left, const void *right)
{
    const struct tp_pprof_label *a = left;
    const struct tp_pprof_label *b = right;

    if (a->key != b->key)
        return strcmp(a->key, b->key);
    return a->text != b->text ? strcmp(a->text, b->text) : TP_COMPARE(a->number, b->number);
}

static void make_thread_key(void *profile, struct tp_buffer *key, const struct tp_stream *stream,
                            uint32_t id)
{
    const struct tp_thread *thread = tp_thread_of(stream, id);
    struct label_set set = {.profile = profile};

    set_label(&set, "input", stream->header.input, 0);
    tp_append_thread_name(&set.profile->text, thread);
    set_label(&set, "thread", tp_profile_take_name(profile), 0);
    set_label(&set, "tid", "", thread->shared ? 0 : tp_exported_tid(thread));
    set_label(&set, "threads", thread->shared ? "several" : "", 0);
    set_label(&set, "process", thread->process, 0);
    set_label(&set, "pid", "", thread->pid);
    set_labels(&set, stream->header.labels);
    set_labels(&set, thread->labels);

    TP_SORT(&set.labels, compare_labels);
    tp_append(key, set.labels.items, set.labels.count * sizeof *set.labels.items);
    free(set.labels.items);
    tp_map_deinit(&set.positions);
}

static int compare_thread_keys(const void *left, const void *right)
{
    const struct tp_interned *first = *(const struct tp_interned *const *)left;
    const struct tp_interned *second = *(const struct tp_interned *const *)right;
    const struct tp_pprof_label *a = first->bytes;
    const struct tp_pprof_label *b = second->bytes;
    int order = TP_COMPARE(first->size, second->size);

    for (size_t i = 0; order == 0 && i < first->size / sizeof *a; i++)
        order = compare_labels(&a[i], &b[i]);
    return order;
}

static int64_t number_fact(const struct tp_stream *stream, const char *key)
{
    uint64_t number;
    bool is_number = tp_parse_u64(tp_fact(stream, key), 10, &number) && number <= INT64_MAX;

    return is_number ? (int64_t)number : 0;
}

/* Returns nanoseconds since 1970, or 0 if the stream does not tell. */
static int64_t start_of(const struct tp_stream *stream, const struct tp_hull *hull)
{
    int64_t start = tp_sum(stream->header.origin, hull->start);
    int64_t clock_time = number_fact(stream, "clock_data_time");
    int64_t wall_time = number_fact(stream, "clock_data_wall");

    if (wall_time == 0)
        wall_time = number_fact(stream, TP_FACT_START_TIME);
    if (clock_time != 0 && hull->known)
        return tp_sum(wall_time, tp_difference(start, clock_time));
    return hull->known && tp_equal(stream->header.clock, "realtime") ? start : wall_time;
}

/* As pprof does when it merges profiles, this keeps the earliest start and the longest period. */
static bool on_end(void *state, struct tp_error *err TP_UNUSED)
{
    struct tp_summing *summing = state;
    const struct tp_stream *stream = summing->stream;
    struct tp_pprof_export *exporter = stream->context;
    struct tp_pprof_period *period = &exporter->period;
    const char *type = tp_profile_name(summing->profile, tp_fact(stream, TP_FACT_PERIOD_TYPE));
    const char *unit = tp_profile_name(summing->profile, tp_fact(stream, TP_FACT_PERIOD_UNIT));
    int64_t start = start_of(stream, &summing->coverage.hull);

    if (exporter->profile.inputs.count == 0)
        *period = (struct tp_pprof_period){.type = type, .unit = unit};
    if (period->type != type || period->unit != unit || tp_fact(stream, TP_FACT_PERIOD)[0] == '\0')
        period->type = NULL;
    period->value = TP_MAX(period->value, number_fact(stream, TP_FACT_PERIOD));
    exporter->has_sample_counts |= tp_fact(stream, TP_FACT_UNCOUNTED)[0] == '\0';
    if (start > 0 && (exporter->start == 0 || start < exporter->start))
        exporter->start = start;
    tp_summing_end(summing);
    return true;
}

static bool on_open(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct tp_pprof_export *exporter = stream->context;

    tp_apply_view(&exporter->profile, exporter->view);
    tp_summing_open(state, stream, &exporter->profile);
    return true;
}

struct tp_stage tp_pprof_export_stage(struct tp_pprof_export *exporter)
{
    struct tp_profile *profile = &exporter->profile;

    profile->thread_keys = (struct tp_keys){
        .make = make_thread_key, .context = profile, .compare = compare_thread_keys};
    tp_keep_locations(profile);

    struct tp_stage stage = tp_profile_stage(profile);

    stage.context = exporter;
    stage.open = on_open;
    stage.end = on_end;
    return stage;
}
