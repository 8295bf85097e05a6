#include "binary/gaps.h"

#include <inttypes.h>

#include "base/listing.h"
#include "base/text.h"
#include "model/weights.h"

static const struct tp_cause missing_binary = {
    .name = "symbols_missing_binary",
    .severity = TP_WARNING,
    .message = "frames left unnamed for want of their binary",
};

static const struct tp_cause other_build = {
    .name = "symbols_other_build",
    .severity = TP_WARNING,
    .message = "frames left unnamed because the binary here has changed, or is another build "
               "than the recorded one",
};

static const struct tp_cause unchecked_binary = {
    .name = "symbols_unchecked_binary",
    .severity = TP_NOTE,
    .message = "binaries used with no recorded build id to check them by",
};

void tp_gaps_add_frame(struct tp_gaps *gaps, const struct tp_frame *frame, const char *name,
                       enum tp_finding finding)
{
    uint32_t id = tp_intern(&gaps->names, name, strlen(name));

    if (id > gaps->missing.count)
        TP_PUSH(&gaps->missing, (struct tp_gap){.name = tp_interned(&gaps->names, id),
                                                .finding = finding,
                                                .is_kernel = frame->type == TP_FRAME_KERNEL});
    gaps->missing.items[id - 1].frames++;
    TP_EXTEND(&gaps->frame_gaps, (size_t)frame->id + 1);
    gaps->frame_gaps.items[frame->id] = id;
}

void tp_gaps_add_unchecked(struct tp_gaps *gaps, const char *name)
{
    tp_intern(&gaps->unchecked, name, strlen(name));
}

void tp_gaps_add_named(struct tp_gaps *gaps, const char *name)
{
    if (tp_intern_find(&gaps->unchecked, name, strlen(name)) != 0)
        tp_intern_string(&gaps->unchecked_naming, name);
}

static uint32_t gap_of_callsite(const struct tp_gaps *gaps, uint32_t callsite)
{
    return callsite < gaps->callsite_gaps.count ? gaps->callsite_gaps.items[callsite] : 0;
}

void tp_gaps_add_callsites(struct tp_gaps *gaps, const struct tp_batch *batch)
{
    if (gaps->missing.count == 0)
        return;
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_callsite callsite = tp_callsite_at(batch, row);
        uint32_t gap =
            callsite.frame < gaps->frame_gaps.count ? gaps->frame_gaps.items[callsite.frame] : 0;

        if (gap == 0)
            gap = gap_of_callsite(gaps, callsite.parent);
        TP_EXTEND(&gaps->callsite_gaps, (size_t)callsite.id + 1);
        gaps->callsite_gaps.items[callsite.id] = gap;
    }
}

void tp_gaps_add_weights(struct tp_gaps *gaps, const struct tp_batch *batch)
{
    if (gaps->missing.count == 0)
        return;
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_total total = tp_weight_at(batch, row);
        uint32_t gap = gap_of_callsite(gaps, total.callsite);

        /* Counts, since the weights of different events cannot be compared. */
        if (gap != 0 && total.count > 0)
            gaps->missing.items[gap - 1].count += total.count;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct tp_gap *a = left;
    const struct tp_gap *b = right;

    return a->count != b->count ? TP_COMPARE(b->count, a->count) : strcmp(a->name, b->name);
}

static void list_gap(struct tp_listing *list, const struct tp_gap *gap)
{
    if (tp_list_name(list, gap->name) && gap->count > 0)
        tp_append_format(&list->text, " in %" PRIu64 " sample%s", gap->count,
                         gap->count == 1 ? "" : "s");
}

static void report_missing(const struct tp_gaps *gaps, enum tp_finding finding,
                           const struct tp_cause *cause, struct tp_losses *losses)
{
    struct tp_listing list = {0};
    uint64_t frames = 0;
    bool has_kernel = false;

    for (size_t i = 0; i < gaps->missing.count; i++) {
        const struct tp_gap *gap = &gaps->missing.items[i];

        if (gap->finding != finding)
            continue;
        list_gap(&list, gap);
        frames += gap->frames;
        has_kernel |= gap->is_kernel;
    }
    tp_lose_because(losses, cause, frames, "%s; put the recorded files under --symfs DIR%s",
                    tp_end_listing(&list), has_kernel ? ", and give --kallsyms FILE" : "");
    tp_buffer_deinit(&list.text);
}

static void report_unchecked(const struct tp_interner *names, struct tp_losses *losses)
{
    struct tp_listing list = {0};

    for (uint32_t id = 1; id <= names->keys.count; id++)
        tp_list_name(&list, tp_base_name(tp_interned(names, id)));
    tp_lose_because(losses, &unchecked_binary, names->keys.count,
                    "%s; nothing shows that they have changed", tp_end_listing(&list));
    tp_buffer_deinit(&list.text);
}

static bool has_noted_unchecked(const struct tp_tallies *earlier)
{
    for (size_t i = 0; i < earlier->list.count; i++) {
        if (tp_equal(earlier->list.items[i].cause.name, unchecked_binary.name))
            return true;
    }
    return false;
}

void tp_gaps_report(struct tp_gaps *gaps, struct tp_stream *stream)
{
    struct tp_losses *losses = &stream->losses;

    tp_tallies_forget(&stream->upstream, &missing_binary);
    tp_tallies_forget(&stream->upstream, &other_build);
    TP_SORT(&gaps->missing, heaviest_first);
    report_missing(gaps, TP_NOT_FOUND, &missing_binary, losses);
    report_missing(gaps, TP_OTHER_BUILD, &other_build, losses);

    /* A second run reopens binaries just for the frames that they could not name in the first. */
    bool is_second_run = has_noted_unchecked(&stream->upstream);

    report_unchecked(is_second_run ? &gaps->unchecked_naming : &gaps->unchecked, losses);
}

void tp_gaps_deinit(struct tp_gaps *gaps)
{
    tp_interner_deinit(&gaps->names);
    free(gaps->missing.items);
    free(gaps->frame_gaps.items);
    free(gaps->callsite_gaps.items);
    tp_interner_deinit(&gaps->unchecked);
    tp_interner_deinit(&gaps->unchecked_naming);
}
