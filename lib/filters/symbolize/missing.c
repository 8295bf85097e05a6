#include "filters/symbolize/missing.h"

#include <inttypes.h>

#include "base/listing.h"
#include "model/heap_events.h"
#include "model/weights.h"

#define SAMPLES_LACK_NAMES "{#sample} {has|have} a frame with no function name: {detail}."
#define FRAMES_LACK_NAMES "{#frame} {has|have} no function name: {detail}."

/* A warning counts frames where there are no samples to count, as in an instruction trace. */
struct wording {
    struct tp_cause of_samples;
    struct tp_cause of_frames;
    const char *for_one;
    const char *for_several;
};

static const struct wording not_found = {
    {.name = "symbols_missing_binary", .severity = TP_WARNING, .message = SAMPLES_LACK_NAMES},
    {.name = "symbols_missing_binary", .severity = TP_WARNING, .message = FRAMES_LACK_NAMES},
    "was not found. Pass its folder with --symfs",
    "were not found. Pass their folders with --symfs",
};

static const struct wording other_build = {
    {.name = "symbols_other_build", .severity = TP_WARNING, .message = SAMPLES_LACK_NAMES},
    {.name = "symbols_other_build", .severity = TP_WARNING, .message = FRAMES_LACK_NAMES},
    "has changed, or is another build. Pass a folder that has the recorded file with --symfs",
    "have changed, or are other builds. Pass a folder that has the recorded files with --symfs",
};

struct tp_missing_binary {
    const char *name;
    uint64_t samples; /* a sample counts for the innermost missing binary on its stack */
};

void tp_missing_add_frame(struct tp_missing *missing, const struct tp_frame *frame,
                          const char *name)
{
    uint32_t id = tp_intern(&missing->names, name, strlen(name));

    TP_EXTEND(&missing->binaries, id);
    missing->binaries.items[id - 1].name = tp_interned(&missing->names, id);
    TP_EXTEND(&missing->by_frame, (size_t)frame->id + 1);
    missing->by_frame.items[frame->id] = id;
    missing->frames++;
    missing->has_kernel |= frame->type == TP_FRAME_KERNEL;
}

static uint32_t missing_at(const struct tp_missing *missing, uint32_t callsite)
{
    return callsite < missing->by_callsite.count ? missing->by_callsite.items[callsite] : 0;
}

static void add_callsite(struct tp_missing *missing, struct tp_callsite callsite)
{
    uint32_t own =
        callsite.frame < missing->by_frame.count ? missing->by_frame.items[callsite.frame] : 0;

    TP_EXTEND(&missing->by_callsite, (size_t)callsite.id + 1);
    missing->by_callsite.items[callsite.id] = own != 0 ? own : missing_at(missing, callsite.parent);
}

/* A heap's events all describe the same allocations, so only one of them counts. */
static bool is_counted(const struct tp_stream *stream, uint32_t event_id)
{
    enum tp_heap_measure measure = tp_heap_measure_of(tp_event_of(stream, event_id)->name);

    return measure == TP_NO_HEAP_MEASURE || measure == TP_ALLOC_SPACE;
}

/* This adds counts and not weights, since the weights of different events cannot be compared. */
static void add_samples(struct tp_missing *missing, const struct tp_batch *batch)
{
    bool *counted = tp_alloc((size_t)batch->stream->defined[TP_KIND_EVENT] + 1, sizeof *counted);

    for (uint32_t id = 0; id <= batch->stream->defined[TP_KIND_EVENT]; id++)
        counted[id] = is_counted(batch->stream, id);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_total total = tp_weight_at(batch, row);
        uint64_t count = counted[total.event_id] ? TP_MAX(total.count, 0) : 0;
        uint32_t id = missing_at(missing, total.callsite);

        missing->all_samples += count;
        if (id != 0)
            missing->binaries.items[id - 1].samples += count;
    }
    free(counted);
}

void tp_missing_add_rows(struct tp_missing *missing, const struct tp_batch *batch)
{
    if (batch->schema->kind != TP_KIND_CALLSITE) {
        add_samples(missing, batch);
        return;
    }
    for (size_t row = 0; missing->frames > 0 && row < batch->count; row++)
        add_callsite(missing, tp_callsite_at(batch, row));
}

static int by_most_samples(const void *left, const void *right)
{
    const struct tp_missing_binary *a = left;
    const struct tp_missing_binary *b = right;

    return a->samples != b->samples ? TP_COMPARE(b->samples, a->samples) : strcmp(a->name, b->name);
}

static bool counts_only_samples(const struct tp_stream *stream)
{
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_EVENT]; id++) {
        if (tp_event_of(stream, id)->type != TP_EVENT_SAMPLES)
            return false;
    }
    return true;
}

void tp_missing_report(struct tp_missing *missing, enum tp_finding reason, struct tp_stream *stream)
{
    const struct wording *wording = reason == TP_NOT_FOUND ? &not_found : &other_build;
    bool is_sampled = counts_only_samples(stream);
    bool are_several = missing->binaries.count > 1;
    struct tp_listing list = {0};
    uint64_t samples = 0;

    TP_SORT(&missing->binaries, by_most_samples);
    for (size_t i = 0; i < missing->binaries.count; i++) {
        const struct tp_missing_binary *binary = &missing->binaries.items[i];

        if (tp_list_name(&list, binary->name) && are_several && is_sampled && binary->samples > 0)
            tp_append_format(&list.text, " (%" PRIu64 ")", binary->samples);
        samples += is_sampled ? binary->samples : 0;
    }

    const struct tp_cause *cause = samples > 0 ? &wording->of_samples : &wording->of_frames;

    tp_loss_counters_forget(&stream->upstream, cause);
    tp_lose_because(&stream->losses, cause, samples > 0 ? samples : missing->frames, "%s %s%s",
                    tp_end_listing(&list), are_several ? wording->for_several : wording->for_one,
                    missing->has_kernel ? ", and the kernel's symbols with --kallsyms" : "");
    tp_loss_out_of(&stream->losses, &wording->of_samples, missing->all_samples);
    tp_buffer_deinit(&list.text);
}

void tp_missing_deinit(struct tp_missing *missing)
{
    tp_interner_deinit(&missing->names);
    free(missing->binaries.items);
    free(missing->by_frame.items);
    free(missing->by_callsite.items);
}
