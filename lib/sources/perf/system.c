#include "sources/perf/system.h"

#include "sources/perf/reader.h"

static const struct tp_cause lost_records = {
    .name = "perf_lost_records",
    .severity = TP_WARNING,
    .message = "{#record} of samples or mappings {was|were} lost while recording. Record with a "
               "larger -m or a lower frequency.",
};

void tp_perf_system_begin(struct tp_perf_system *system, struct tp_perf_recording *recording,
                          struct tp_input *input, const char *source, enum tp_order order)
{
    struct tp_header header = {.source = source, .clock = tp_perf_clock(recording), .order = order};
    struct tp_fact recorder = {.key = "recorder",
                               .value = recording->is_simpleperf ? "simpleperf" : "perf"};

    system->recording = recording;
    system->losses = system->mappings.losses = &input->losses;
    system->timeline.out = tp_input_begin(input, header);
    system->tasks.out = system->timeline.out;
    system->mappings.timeline = &system->timeline;
    system->mappings.files = &recording->files;
    tp_put_fact(system->timeline.out, &recorder);
    tp_perf_history_date(&system->mappings.history, input);
    tp_perf_system_put_facts(system);
}

void tp_perf_system_put_facts(struct tp_perf_system *system)
{
    struct tp_perf_recording *recording = system->recording;

    for (size_t i = 0; i < recording->facts.count; i++) {
        const struct tp_perf_fact *fact = &recording->facts.items[i];

        tp_put_fact(system->timeline.out,
                    &(struct tp_fact){.key = fact->key, .value = fact->value});
    }
    recording->facts.count = 0;
}

bool tp_perf_system_wants(uint32_t type)
{
    switch (type) {
    case TP_PERF_MMAP:
    case TP_PERF_MMAP2:
    case TP_PERF_KSYMBOL:
    case TP_PERF_KALLSYMS:
    case TP_PERF_COMM:
    case TP_PERF_FORK:
    case TP_PERF_EXIT:
    case TP_PERF_LOST:
    case TP_PERF_LOST_SAMPLES:
        return true;
    default:
        return false;
    }
}

/* The kernel reports losses as they happen, and newer versions of perf add up the same losses at
 * the end. Either can miss some, so the larger figure counts. */
static bool track_loss(struct tp_perf_system *system, const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    uint64_t counted = TP_MAX(system->lost_by_kernel, system->lost_by_recorder);
    bool is_total = record->type == TP_PERF_LOST_SAMPLES && record->time_is_inferred;

    if (record->type == TP_PERF_LOST)
        tp_skip(&body, sizeof(uint64_t)); /* the id */
    else if (record->type != TP_PERF_LOST_SAMPLES || record->misc & TP_PERF_MISC_FILTERED)
        return true;

    if (is_total)
        system->lost_by_recorder += tp_u64(&body);
    else
        system->lost_by_kernel += tp_u64(&body);
    tp_lose(system->losses, &lost_records,
            TP_MAX(system->lost_by_kernel, system->lost_by_recorder) - counted);
    return !body.overrun;
}

void tp_perf_system_track(struct tp_perf_system *system, const struct tp_perf_record *record)
{
    if (!tp_perf_track_thread(&system->tasks, &system->timeline, record) ||
        !tp_perf_track_mapping(&system->mappings, record) || !track_loss(system, record))
        tp_perf_lose_record(system->losses, record);
}

void tp_perf_system_deinit(struct tp_perf_system *system)
{
    tp_tasks_deinit(&system->tasks);
    tp_perf_mappings_deinit(&system->mappings);
}
