#include "sources/perfetto/heap_dumps.h"

#include <inttypes.h>

#include "base/sum.h"
#include "base/text.h"
#include "model/heap_events.h"
#include "sources/perfetto/wire.h"

static const struct tp_cause missing_packet = {
    .name = "heapprofd_missing_packet",
    .severity = TP_WARNING,
    .message = "the heap profile has {#gap} where the recorder lost packets. Record "
               "with a larger buffer.",
};

static const struct tp_cause unfinished_dump = {
    .name = "heapprofd_non_finalized_profile",
    .severity = TP_WARNING,
    .message = "{#heap dump} {has|have} no end, so allocations or their stacks may be missing.",
};

static const struct tp_cause falling_totals = {
    .name = "heapprofd_malformed_packet",
    .severity = TP_WARNING,
    .message = "{#heap sample} {was|were} skipped: {its|their} totals are less than in an earlier "
               "dump.",
};

static const struct tp_cause rejected = {
    .name = "heapprofd_rejected_concurrent",
    .severity = TP_WARNING,
    .message = "a process has no heap profile: another recording was already profiling it.",
    .uncounted = true,
};

static const struct tp_cause buffer_overran = {
    .name = "heapprofd_buffer_overran",
    .severity = TP_WARNING,
    .message = "later allocations are missing: heapprofd fell behind. Record with a "
               "larger shmem_size_bytes or sampling_interval_bytes, or with block_client.",
    .uncounted = true,
};

static const struct tp_cause hit_guardrail = {
    .name = "heapprofd_hit_guardrail",
    .severity = TP_WARNING,
    .message = "later allocations are missing: heapprofd stopped at its limit on "
               "memory or CPU time.",
    .uncounted = true,
};

static const struct tp_cause client_error = {
    .name = "heapprofd_client_error",
    .severity = TP_WARNING,
    .message = "later allocations are missing: the process's connection to heapprofd failed.",
    .uncounted = true,
};

static const struct tp_cause at_peak = {
    .name = "heapprofd_dump_at_max",
    .severity = TP_NOTE,
    .message = "the heap was dumped at its peak, so inuse_space is the memory in use then.",
    .uncounted = true,
};

/* One stack id of one heap. It is a key, so it has no padding. */
struct site {
    uint64_t callstack_id;
    uint64_t sequence;
    uint32_t process;
    uint32_t heap;
};

struct tp_perfetto_site_totals {
    uint32_t stack;
    struct tp_heap_amount allocated;
    struct tp_heap_amount in_use;
};

/* A sample that waits for its stack. */
struct held_sample {
    struct site site;
    struct tp_time time;
    enum tp_heap_figures figures;
    struct tp_heap_amount allocated;
    struct tp_heap_amount in_use;
};

/* An item of the timeline: how one stack's totals changed since the previous dump. */
struct change {
    uint8_t item;
    enum tp_heap_figures figures;
    uint32_t process;
    uint32_t heap;
    uint32_t stack;
    struct tp_heap_amount allocated;
    struct tp_heap_amount in_use;
};

struct tp_perfetto_open_dump {
    TP_VEC(struct held_sample) samples;
    struct tp_perfetto_sequence tables; /* those inside its packets */
    uint64_t next_index;
    bool is_continued;
};

/* Reading a packet */

/* Every string may be a name, a path or a build id. */
static void keep_tables(struct tp_perfetto_heap_dumps *dumps, struct tp_perfetto_sequence *tables,
                        const Perfetto__ProfilePacket *packet)
{
    const struct {
        enum tp_perfetto_table table;
        const ProtobufCBinaryData *entries;
        size_t count;
    } lists[] = {
        {TP_PERFETTO_FUNCTION_NAMES, packet->strings, packet->n_strings},
        {TP_PERFETTO_MAPPING_PATHS, packet->strings, packet->n_strings},
        {TP_PERFETTO_BUILD_IDS, packet->strings, packet->n_strings},
        {TP_PERFETTO_FRAMES, packet->frames, packet->n_frames},
        {TP_PERFETTO_CALLSTACKS, packet->callstacks, packet->n_callstacks},
        {TP_PERFETTO_MAPPINGS, packet->mappings, packet->n_mappings},
    };

    for (size_t list = 0; list < TP_COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list].count; i++) {
            const ProtobufCBinaryData *entry = &lists[list].entries[i];
            bool ok = tp_perfetto_add_interned(tables, lists[list].table,
                                               tp_cursor_over(entry->data, entry->len));

            tp_lose(dumps->kit->losses, &tp_perfetto_malformed, !ok);
        }
    }
}

/* A process that is only marked as disconnected may just have exited. */
static void count_losses(struct tp_losses *losses, const Perfetto__ProcessHeapSamples *process)
{
    tp_lose(losses, &rejected, process->rejected_concurrent != 0);
    tp_lose(losses, &buffer_overran, process->buffer_overran != 0);
    tp_lose(losses, &hit_guardrail, process->hit_guardrail != 0);
    tp_lose(losses, &client_error,
            !process->buffer_overran && (process->buffer_corrupted || process->client_error != 0));
}

/* Returns false if the dump has no such time, or no snapshot relates its clock. */
static bool to_trace_time(struct tp_perfetto_heap_dumps *dumps, uint64_t timestamp,
                          uint64_t *nanoseconds)
{
    return timestamp != 0 &&
           tp_trace_time(&dumps->kit->timeline,
                         tp_perfetto_read_clock(dumps->clocks, 0,
                                                TP_PERFETTO_CLOCK_MONOTONIC_COARSE, timestamp),
                         nanoseconds);
}

static const char *heap_of(const Perfetto__ProcessHeapSamples *process)
{
    const char *name = process->heap_name;

    return name == NULL || name[0] == '\0' || tp_equal(name, "malloc") ? TP_NATIVE_HEAP : name;
}

static struct tp_heap_amount amount_of(uint64_t bytes, uint64_t objects)
{
    return (struct tp_heap_amount){(int64_t)TP_MIN(bytes, INT64_MAX),
                                   (int64_t)TP_MIN(objects, INT64_MAX)};
}

static struct tp_heap_amount minus(struct tp_heap_amount a, struct tp_heap_amount b)
{
    return (struct tp_heap_amount){tp_difference(a.bytes, b.bytes),
                                   tp_difference(a.objects, b.objects)};
}

static void set_amounts(struct held_sample *held, const Perfetto__ProcessHeapSamples *process,
                        const Perfetto__HeapSample *sample)
{
    if (sample->has_self_max) {
        /* Versions that do not write the original interval count the objects wrongly. */
        bool has_count = process->orig_sampling_interval_bytes != 0;

        held->figures = has_count ? TP_HEAP_IN_USE : TP_HEAP_BYTES_IN_USE;
        held->in_use = amount_of(sample->self_max, has_count ? sample->self_max_count : 0);
        return;
    }
    held->allocated = amount_of(sample->self_allocated, sample->alloc_count);

    /* ART reports no frees. Those in its dumps only show that an address was used again. */
    if (tp_equal(heap_of(process), TP_ART_HEAP)) {
        held->figures = TP_HEAP_ALLOCATED;
    } else {
        held->figures = TP_HEAP_ALL_FIGURES;
        held->in_use = minus(held->allocated, amount_of(sample->self_freed, sample->free_count));
    }
}

static void hold_samples(struct tp_perfetto_heap_dumps *dumps, uint32_t sequence,
                         struct tp_time packet_time, const Perfetto__ProcessHeapSamples *process)
{
    struct tp_source_timeline *events = &dumps->kit->timeline;
    struct site site = {
        .sequence = sequence,
        .process = tp_process_track(&dumps->kit->threads, (int32_t)process->pid),
        .heap = tp_intern(&dumps->heaps, heap_of(process), strlen(heap_of(process))),
    };
    struct tp_time time = {0};
    uint64_t start;

    if (!to_trace_time(dumps, process->timestamp, &time.nanoseconds))
        time = packet_time;
    if (to_trace_time(dumps, process->start_timestamp, &start) && start < (uint64_t)events->start)
        events->start = (int64_t)start;
    for (size_t i = 0; i < process->n_samples; i++) {
        struct held_sample held = {.site = site, .time = time};

        held.site.callstack_id = process->samples[i]->callstack_id;
        set_amounts(&held, process, process->samples[i]);
        TP_PUSH(&dumps->open.items[sequence].samples, held);
    }
}

/* Ending a dump */

static bool is_nothing(struct tp_heap_amount amount)
{
    return amount.bytes == 0 && amount.objects == 0;
}

static bool is_negative(struct tp_heap_amount amount)
{
    return amount.bytes < 0 || amount.objects < 0;
}

/* Returns the totals that the site had in its previous dump. */
static struct tp_perfetto_site_totals *totals_of(struct tp_perfetto_heap_dumps *dumps,
                                                 const struct tp_perfetto_sequence *tables,
                                                 const struct held_sample *held)
{
    uint64_t callstack_id = held->site.callstack_id;
    uint32_t id = tp_intern(&dumps->sites, &held->site, sizeof held->site);
    bool is_new = id > dumps->totals.count;

    TP_EXTEND(&dumps->totals, id);

    struct tp_perfetto_site_totals *totals = &dumps->totals.items[id - 1];

    /* If this dump lacks the site's stack, the earlier one is kept. A site that had no stack is not
     * given one later. */
    if (!is_new && (totals->stack == 0 || tp_perfetto_find_interned(tables, TP_PERFETTO_CALLSTACKS,
                                                                    callstack_id) == NULL))
        return totals;

    /* Android 10's ids are addresses. Once all of a stack's memory is freed, its id can come back,
     * for that stack or another, and count from zero. */
    uint32_t stack = tp_perfetto_resolve_callstack(dumps->callstacks, tables, callstack_id);
    bool has_restarted = held->figures == TP_HEAP_ALL_FIGURES && is_nothing(totals->in_use) &&
                         is_negative(minus(held->allocated, totals->allocated));

    if (has_restarted || (stack != 0 && stack != totals->stack))
        *totals = (struct tp_perfetto_site_totals){.stack = stack};
    return totals;
}

static void add_change(struct tp_perfetto_heap_dumps *dumps,
                       const struct tp_perfetto_sequence *tables, const struct held_sample *held)
{
    struct tp_perfetto_site_totals *totals = totals_of(dumps, tables, held);
    bool is_peak = !tp_heap_has(held->figures, TP_ALLOC_SPACE);
    struct change change = {
        .item = TP_ITEM_HEAP,
        .figures = held->figures,
        .process = held->site.process,
        .heap = held->site.heap,
        .stack = totals->stack,
        .allocated = minus(held->allocated, totals->allocated),
        .in_use = minus(held->in_use, totals->in_use),
    };

    if (!is_peak &&
        (is_negative(change.allocated) || is_negative(minus(change.allocated, change.in_use)))) {
        tp_lose(dumps->kit->losses, &falling_totals, 1);
        return;
    }
    tp_lose(dumps->kit->losses, &at_peak, is_peak);
    totals->allocated = held->allocated;
    totals->in_use = held->in_use;
    if (!is_nothing(change.allocated) || !is_nothing(change.in_use))
        tp_timeline_add(&dumps->kit->timeline, held->time, &change, sizeof change);
}

static void end_dump(struct tp_perfetto_heap_dumps *dumps,
                     const struct tp_perfetto_sequence *sequence)
{
    struct tp_perfetto_open_dump *dump = &dumps->open.items[sequence->number];

    dump->tables.outer = sequence;
    for (size_t i = 0; i < dump->samples.count; i++) {
        add_change(dumps, &dump->tables, &dump->samples.items[i]);
        tp_timeline_extend(&dumps->kit->timeline, dump->samples.items[i].time);
    }
    dumps->dump_count++;
    dumps->sample_count += dump->samples.count;
    dump->samples.count = 0;
    tp_perfetto_sequence_deinit(&dump->tables);
}

void tp_perfetto_read_heap_dump(struct tp_perfetto_heap_dumps *dumps,
                                const struct tp_perfetto_sequence *sequence, struct tp_time time,
                                const Perfetto__ProfilePacket *packet)
{
    TP_EXTEND(&dumps->open, (size_t)sequence->number + 1);

    struct tp_perfetto_open_dump *dump = &dumps->open.items[sequence->number];

    tp_lose(dumps->kit->losses, &missing_packet, packet->index > dump->next_index);
    dump->next_index = packet->index + 1;
    dump->is_continued = packet->continued;
    keep_tables(dumps, &dump->tables, packet);
    for (size_t i = 0; i < packet->n_process_dumps; i++) {
        count_losses(dumps->kit->losses, packet->process_dumps[i]);
        hold_samples(dumps, sequence->number, time, packet->process_dumps[i]);
    }
    if (!packet->continued)
        end_dump(dumps, sequence);
}

void tp_perfetto_finish_heap_dumps(struct tp_perfetto_heap_dumps *dumps,
                                   const struct tp_perfetto_sequences *sequences)
{
    for (size_t number = 1; number < dumps->open.count; number++) {
        if (dumps->open.items[number].is_continued) {
            tp_lose(dumps->kit->losses, &unfinished_dump, 1);
            end_dump(dumps, &sequences->list.items[number - 1]);
        }
    }
}

/* Writing */

static uint32_t event_of(struct tp_perfetto_heap_dumps *dumps, uint32_t heap,
                         enum tp_heap_measure measure, struct tp_writer *out)
{
    uint64_t key = tp_pair(heap, measure);

    if (tp_map_get(&dumps->event_ids, key) == 0) {
        char *name = tp_heap_event_name(tp_interned(&dumps->heaps, heap), measure);
        struct tp_event event = {.name = name,
                                 .type = TP_EVENT_SAMPLES,
                                 .unit = tp_measures_bytes(measure) ? "bytes" : "",
                                 .has_weight = true};

        tp_map_set(&dumps->event_ids, key, tp_define_event(out, &event));
        free(name);
    }
    return (uint32_t)tp_map_get(&dumps->event_ids, key);
}

/* A dump does not name threads, so its samples go on the process's own track. */
static uint32_t row_of(struct tp_threads *threads, uint32_t process, struct tp_writer *out)
{
    struct tp_track *track = tp_track_at(threads, process);

    if (track->name == NULL && track->first_slice == NULL) {
        char *pid = tp_format("%" PRId32, track->id);

        track->first_slice = tp_intern_string(&threads->names, pid);
        free(pid);
    }
    return tp_track_row(threads, process, out);
}

static uint32_t callsite_of(struct tp_perfetto_heap_dumps *dumps, const struct change *change,
                            struct tp_writer *out)
{
    struct tp_raw_sample raw = {0};
    uint32_t callsite = 0;

    tp_perfetto_set_stack(dumps->callstacks, change->stack, change->process, &raw, out);
    for (size_t i = raw.frames.count; i-- > 0;)
        callsite =
            tp_callsite_child(&dumps->callsites, out, callsite, (uint32_t)raw.frames.items[i]);
    return callsite;
}

/* A change of 0 is written too, since it shows that what was allocated has been freed. */
void tp_perfetto_write_heap_change(struct tp_perfetto_heap_dumps *dumps, int64_t ts,
                                   struct tp_cursor item, struct tp_writer *out)
{
    struct change change;

    memcpy(&change, item.next, sizeof change);

    struct tp_sample row = {.ts = ts, .cpu = -1};

    row.thread_id = row_of(&dumps->kit->threads, change.process, out);
    row.callsite = callsite_of(dumps, &change, out);
    for (enum tp_heap_measure measure = 0; measure < TP_HEAP_MEASURES; measure++) {
        struct tp_heap_amount amount =
            tp_heap_has(TP_HEAP_ALLOCATED, measure) ? change.allocated : change.in_use;

        if (!tp_heap_has(change.figures, measure))
            continue;
        row.event_id = event_of(dumps, change.heap, measure, out);
        row.weight = tp_measures_bytes(measure) ? amount.bytes : amount.objects;
        row.extra_count = tp_difference(amount.objects, 1);
        tp_put_sample(out, &row);
    }
}

void tp_perfetto_heap_dumps_deinit(struct tp_perfetto_heap_dumps *dumps)
{
    for (size_t i = 0; i < dumps->open.count; i++) {
        free(dumps->open.items[i].samples.items);
        tp_perfetto_sequence_deinit(&dumps->open.items[i].tables);
    }
    free(dumps->open.items);
    tp_interner_deinit(&dumps->sites);
    free(dumps->totals.items);
    tp_interner_deinit(&dumps->heaps);
    tp_map_deinit(&dumps->event_ids);
    tp_callsites_deinit(&dumps->callsites);
}
