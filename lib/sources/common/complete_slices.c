/* Turns complete slices, which come with their duration, into begins and ends in time order. Memory
 * grows only with the number that are open at once. */
#include "base/sum.h"
#include "sources/common/slices.h"

struct tp_slice_end {
    int64_t ts;
    uint64_t cookie;
    uint32_t track;
};

struct tp_tied_slice {
    struct tp_slice_event slice;
    int64_t rank; /* of two equally long slices, the one with the lower rank is the parent */
};

static void push_end(struct tp_slices *slices, struct tp_slice_end end)
{
    size_t at = slices->ends.count;

    TP_PUSH(&slices->ends, end);

    struct tp_slice_end *heap = slices->ends.items;

    for (; at > 0 && heap[(at - 1) / 2].ts > end.ts; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = end;
}

static struct tp_slice_end pop_end(struct tp_slices *slices)
{
    struct tp_slice_end *heap = slices->ends.items;
    size_t count = --slices->ends.count;
    struct tp_slice_end first = heap[0];
    size_t at = 0;

    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1].ts < heap[child].ts;
        if (heap[count].ts <= heap[child].ts)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

static void start(struct tp_slices *slices, int64_t ts, const struct tp_slice_event *slice,
                  struct tp_writer *out)
{
    tp_apply_slice(slices, ts, slice, out);
    push_end(slices,
             (struct tp_slice_end){tp_sum(ts, slice->duration), slice->cookie, slice->track});
}

static int compare_tied(const void *left, const void *right)
{
    const struct tp_tied_slice *a = left;
    const struct tp_tied_slice *b = right;

    if (a->slice.duration != b->slice.duration)
        return TP_COMPARE(b->slice.duration, a->slice.duration);
    return TP_COMPARE(a->rank, b->rank);
}

static void start_tied(struct tp_slices *slices, struct tp_writer *out)
{
    if (slices->tied.count > 1)
        TP_SORT(&slices->tied, compare_tied);
    for (size_t i = 0; i < slices->tied.count; i++) {
        struct tp_slice_event *slice = &slices->tied.items[i].slice;

        tp_fit_slice(slices, slices->tied_start, slice);
        start(slices, slices->tied_start, slice, out);
    }
    slices->tied.count = 0;
}

static void tie(struct tp_slices *slices, int64_t ts, const struct tp_slice_event *slice,
                struct tp_writer *out)
{
    int64_t position = (int64_t)slices->tied.count;
    int64_t rank = slices->parent_votes < 0 ? -position : position;

    slices->tied_start = ts;
    TP_PUSH(&slices->tied, (struct tp_tied_slice){*slice, rank});
    if (slices->tied.count == TP_MAX_TIED_SLICES)
        start_tied(slices, out);
}

/* If the input puts parents first, an event that follows a complete slice and has the same start
 * time lies inside that slice. */
static bool is_inside_tied(const struct tp_slices *slices, const struct tp_slice_event *slice)
{
    return slices->tied.count > 0 && slices->parent_votes >= 0 && slice->action != TP_SLICE_END &&
           TP_LAST(&slices->tied).slice.track == slice->track;
}

void tp_write_slice(struct tp_slices *slices, int64_t ts, const struct tp_sorted *item,
                    struct tp_writer *out)
{
    struct tp_slice_event slice = {0};

    /* The compiler can inline a copy whose size is a constant. */
    if (item->size == sizeof slice)
        memcpy(&slice, item->bytes, sizeof slice);
    else
        memcpy(&slice, item->bytes, offsetof(struct tp_slice_event, cookie));
    if (slice.action != TP_SLICE_COMPLETE) {
        if (is_inside_tied(slices, &slice))
            start_tied(slices, out);
        tp_apply_slice(slices, ts, &slice, out);
    } else if (slices->children_come_first) {
        tie(slices, ts, &slice, out);
    } else {
        start(slices, ts, &slice, out);
    }
}

void tp_advance_slices(struct tp_slices *slices, int64_t ts, struct tp_writer *out)
{
    if (slices->tied.count > 0 && (ts > slices->tied_start || ts == INT64_MAX))
        start_tied(slices, out);
    while (slices->ends.count > 0 && slices->ends.items[0].ts <= ts) {
        struct tp_slice_end end = pop_end(slices);
        struct tp_slice_event slice = {
            .action = TP_SLICE_COMPLETE_END, .track = end.track, .cookie = end.cookie};

        tp_apply_slice(slices, end.ts, &slice, out);
    }
}
