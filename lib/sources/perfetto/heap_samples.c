#include "sources/perfetto/heap_samples.h"

#include <inttypes.h>

uint32_t tp_perfetto_heap_id(struct tp_perfetto_heap_samples *samples, const char *name)
{
    return tp_intern(&samples->heaps, name, strlen(name));
}

static uint32_t event_of(struct tp_perfetto_heap_samples *samples, uint32_t heap,
                         enum tp_heap_measure measure, struct tp_writer *out)
{
    uint64_t key = tp_pair(heap, measure);

    if (tp_map_get(&samples->event_ids, key) == 0) {
        char *name = tp_heap_event_name(tp_interned(&samples->heaps, heap), measure);
        struct tp_event event = {.name = name,
                                 .type = TP_EVENT_SAMPLES,
                                 .unit = tp_measures_bytes(measure) ? "bytes" : "",
                                 .has_weight = true};

        tp_map_set(&samples->event_ids, key, tp_define_event(out, &event));
        free(name);
    }
    return (uint32_t)tp_map_get(&samples->event_ids, key);
}

/* Dumps know no threads, so their samples go on the process's own track. */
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

static uint32_t callsite_of(struct tp_perfetto_heap_samples *samples,
                            const struct tp_heap_gain *gain, struct tp_writer *out)
{
    struct tp_raw_sample raw = {0};
    uint32_t callsite = 0;

    if (gain->stack != 0)
        tp_set_sample_stack(samples->stacks, gain->stack, gain->process, &raw, out);
    for (size_t i = raw.frames.count; i-- > 0;)
        callsite =
            tp_callsite_child(&samples->callsites, out, callsite, (uint32_t)raw.frames.items[i]);
    return callsite;
}

/* A gain of 0 is written too, since it tells that what was allocated has been freed. */
void tp_perfetto_write_heap_gain(struct tp_perfetto_heap_samples *samples, int64_t ts,
                                 struct tp_cursor item, struct tp_writer *out)
{
    struct tp_heap_gain gain;

    memcpy(&gain, item.next, sizeof gain);

    struct tp_sample row = {.ts = ts, .cpu = -1};

    row.thread_id = row_of(samples->threads, gain.process, out);
    row.callsite = callsite_of(samples, &gain, out);
    for (enum tp_heap_measure measure = 0; measure < TP_HEAP_MEASURES; measure++) {
        struct tp_heap_amount amount =
            tp_heap_has(TP_HEAP_ALLOCATED, measure) ? gain.allocated : gain.in_use;

        if (!tp_heap_has(gain.figures, measure))
            continue;
        row.event_id = event_of(samples, gain.heap, measure, out);
        row.weight = tp_measures_bytes(measure) ? amount.bytes : amount.objects;
        row.extra_count = tp_difference(amount.objects, 1);
        tp_put_sample(out, &row);
    }
}

void tp_perfetto_heap_samples_deinit(struct tp_perfetto_heap_samples *samples)
{
    tp_interner_deinit(&samples->heaps);
    tp_map_deinit(&samples->event_ids);
    tp_callsites_deinit(&samples->callsites);
}
