/* Heap profiles, as the dumps of heapprofd.
 *
 * A dump's samples share their time, process and heap. Each is the change since the dump before,
 * and a dump holds totals, so each stack's changes are summed again. */
#include "base/text.h"
#include "model/heap_events.h"
#include "sinks/perfetto/timeline.h"
#include "sources/perfetto/wire.h"

/* Longer dumps are split, to keep packets small. A stack's samples, one for each measure, come
 * together and must stay so. */
enum { MANY_SAMPLES = 1 << 12 };

struct heap_event {
    enum tp_heap_measure measure;
    uint32_t heap;
};

/* One stack of one heap. It is a key, so it has no padding. */
struct site {
    uint32_t process;
    uint32_t heap;
    uint32_t callsite;
};

struct totals {
    int64_t of[TP_HEAP_MEASURES];
    uint64_t last_dump; /* the index + 1 of the latest dump that has it */
};

struct tp_timeline_heaps {
    TP_VEC(struct heap_event) events; /* by event id, minus 1 */
    struct tp_interner names;
    struct tp_interner sites;
    TP_VEC(struct totals) totals; /* by the id of their site, minus 1 */
    uint64_t dump_count;

    /* The dump that is being gathered. */
    TP_VEC(struct tp_sample) samples;
    unsigned figures;
};

static struct heap_event event_of(struct tp_timeline_input *input, uint32_t id)
{
    struct tp_timeline_heaps *heaps = input->heaps;

    while (heaps->events.count < id) {
        const char *name = tp_event_of(input->stream, (uint32_t)heaps->events.count + 1)->name;
        struct heap_event event = {.measure = tp_heap_measure_of(name)};

        if (event.measure != TP_NO_HEAP_MEASURE) {
            char *heap = tp_heap_of(name);

            event.heap = tp_intern(&heaps->names, heap, strlen(heap));
            free(heap);
        }
        TP_PUSH(&heaps->events, event);
    }
    return id != 0 ? heaps->events.items[id - 1] : (struct heap_event){TP_NO_HEAP_MEASURE, 0};
}

/* Dumps are timed by a clock of their own, which this makes the same as the trace's. */
static void put_clocks(struct tp_timeline_input *input)
{
    Perfetto__Clock boot = PERFETTO__CLOCK__INIT;
    Perfetto__Clock coarse = PERFETTO__CLOCK__INIT;
    Perfetto__ClockSnapshot snapshot = PERFETTO__CLOCK_SNAPSHOT__INIT;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

    TP_SET(boot, clock_id, TP_PERFETTO_CLOCK_BOOTTIME);
    TP_SET(boot, timestamp, 0);
    TP_SET(coarse, clock_id, TP_PERFETTO_CLOCK_MONOTONIC_COARSE);
    TP_SET(coarse, timestamp, 0);
    snapshot.n_clocks = 2;
    snapshot.clocks = (Perfetto__Clock *[]){&boot, &coarse};
    packet.clock_snapshot = &snapshot;
    tp_timeline_put(input, input->sequence, &packet);
}

static uint64_t total_of(struct tp_timeline_input *input, int64_t total)
{
    tp_lose(&input->stream->losses, &tp_timeline_wrong_weight, total < 0);
    return (uint64_t)TP_MAX(total, 0);
}

static Perfetto__HeapSample *make_sample(struct tp_timeline_input *input, uint32_t callsite,
                                         const int64_t *totals)
{
    unsigned figures = input->heaps->figures;
    Perfetto__HeapSample *sample = tp_arena_alloc(&input->scratch, sizeof *sample);

    perfetto__heap_sample__init(sample);
    TP_SET(*sample, callstack_id, callsite);
    if (!tp_heap_has(figures, TP_ALLOC_SPACE)) {
        TP_SET(*sample, self_max, total_of(input, totals[TP_INUSE_SPACE]));
        TP_SET(*sample, self_max_count, total_of(input, totals[TP_INUSE_OBJECTS]));
        return sample;
    }
    TP_SET(*sample, self_allocated, total_of(input, totals[TP_ALLOC_SPACE]));
    TP_SET(*sample, alloc_count, total_of(input, totals[TP_ALLOC_OBJECTS]));
    if (tp_heap_has(figures, TP_INUSE_SPACE)) {
        TP_SET(*sample, self_freed,
               total_of(input, tp_difference(totals[TP_ALLOC_SPACE], totals[TP_INUSE_SPACE])));
        TP_SET(*sample, free_count,
               total_of(input, tp_difference(totals[TP_ALLOC_OBJECTS], totals[TP_INUSE_OBJECTS])));
    }
    return sample;
}

static struct totals *totals_of(struct tp_timeline_heaps *heaps, struct site site,
                                const struct tp_sample *row)
{
    site.callsite = row->callsite;

    uint32_t id = tp_intern(&heaps->sites, &site, sizeof site);

    TP_EXTEND(&heaps->totals, id);
    return &heaps->totals.items[id - 1];
}

static void add_samples(struct tp_timeline_input *input, struct site site,
                        Perfetto__ProcessHeapSamples *process)
{
    struct tp_timeline_heaps *heaps = input->heaps;
    const struct tp_sample *rows = heaps->samples.items;

    for (size_t i = 0; i < heaps->samples.count; i++) {
        enum tp_heap_measure measure = event_of(input, rows[i].event_id).measure;
        int64_t *total = &totals_of(heaps, site, &rows[i])->of[measure];

        *total = tp_sum(*total, rows[i].weight);
    }
    process->samples =
        tp_arena_alloc(&input->scratch, heaps->samples.count * sizeof(Perfetto__HeapSample *));
    for (size_t i = 0; i < heaps->samples.count; i++) {
        struct totals *totals = totals_of(heaps, site, &rows[i]);

        if (totals->last_dump == heaps->dump_count)
            continue;
        totals->last_dump = heaps->dump_count;
        tp_timeline_intern_heap_stack(input, rows[i].callsite);
        process->samples[process->n_samples++] = make_sample(input, rows[i].callsite, totals->of);
    }
}

static void put_dump(struct tp_timeline_input *input, const struct tp_sample *first, uint32_t heap)
{
    struct tp_timeline_heaps *heaps = input->heaps;
    struct site site = {.process = tp_timeline_process(input, first->thread_id), .heap = heap};
    Perfetto__ProcessHeapSamples process = PERFETTO__PROCESS_HEAP_SAMPLES__INIT;
    Perfetto__ProfilePacket profile = PERFETTO__PROFILE_PACKET__INIT;
    Perfetto__TracePacket packet = PERFETTO__TRACE_PACKET__INIT;

    if (heaps->dump_count == 0)
        put_clocks(input);
    TP_SET(profile, index, heaps->dump_count++);
    TP_SET(process, pid, (uint32_t)input->processes.items[site.process].pid);
    TP_SET(process, timestamp, tp_timeline_time(input, first->ts));
    process.heap_name = tp_timeline_text(input, tp_interned(&heaps->names, heap));
    if (heaps->figures == TP_HEAP_IN_USE) /* without this, readers distrust the counts at a peak */
        TP_SET(process, orig_sampling_interval_bytes, 1);
    add_samples(input, site, &process);
    profile.n_process_dumps = 1;
    profile.process_dumps = (Perfetto__ProcessHeapSamples *[]){&process};
    TP_SET(packet, timestamp, process.timestamp);
    packet.profile_packet = &profile;
    tp_timeline_put(input, tp_timeline_heap_sequence(input), &packet);
}

/* --event can leave measures that no dump has on their own. */
static bool fits_a_dump(unsigned figures, const char *heap)
{
    if (tp_equal(heap, TP_ART_HEAP))
        return figures == TP_HEAP_ALLOCATED;
    return figures == TP_HEAP_ALL_FIGURES || figures == TP_HEAP_IN_USE ||
           figures == TP_HEAP_BYTES_IN_USE;
}

void tp_timeline_end_heap_dump(struct tp_timeline_input *input)
{
    struct tp_timeline_heaps *heaps = input->heaps;

    if (heaps == NULL || heaps->samples.count == 0)
        return;

    uint32_t heap = event_of(input, heaps->samples.items[0].event_id).heap;

    if (fits_a_dump(heaps->figures, tp_interned(&heaps->names, heap))) {
        put_dump(input, &heaps->samples.items[0], heap);
    } else {
        for (size_t i = 0; i < heaps->samples.count; i++)
            tp_timeline_put_sample(input, &heaps->samples.items[i]);
    }
    heaps->samples.count = 0;
    heaps->figures = 0;
}

static bool continues_dump(struct tp_timeline_input *input, const struct tp_sample *row)
{
    const struct tp_timeline_heaps *heaps = input->heaps;
    const struct tp_sample *last = &TP_LAST(&heaps->samples);

    return row->ts == last->ts && row->thread_id == last->thread_id &&
           event_of(input, row->event_id).heap == event_of(input, last->event_id).heap &&
           (heaps->samples.count < MANY_SAMPLES || row->callsite == last->callsite);
}

bool tp_timeline_take_heap_sample(struct tp_timeline_input *input, const struct tp_sample *row)
{
    if (input->heaps == NULL)
        input->heaps = TP_NEW(struct tp_timeline_heaps);

    struct tp_timeline_heaps *heaps = input->heaps;
    enum tp_heap_measure measure = event_of(input, row->event_id).measure;

    if (measure == TP_NO_HEAP_MEASURE)
        return false;
    if (heaps->samples.count > 0 && !continues_dump(input, row))
        tp_timeline_end_heap_dump(input);
    TP_PUSH(&heaps->samples, *row);
    heaps->figures |= 1U << measure;
    return true;
}

void tp_timeline_heaps_destroy(struct tp_timeline_heaps *heaps)
{
    if (heaps == NULL)
        return;
    free(heaps->events.items);
    tp_interner_deinit(&heaps->names);
    tp_interner_deinit(&heaps->sites);
    free(heaps->totals.items);
    free(heaps->samples.items);
    free(heaps);
}
