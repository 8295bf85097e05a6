#include "sources/etm/extents.h"

#include "base/ranges.h"
#include "sources/etm/capture.h"
#include "sources/etm/frames.h"
#include "sources/perf/reader.h"

enum { AUX_TRUNCATED = 0x1, AUX_OVERWRITE = 0x2, AUX_PARTIAL = 0x4, AUX_RAW = 0x100 };

enum { IGNORE_PACKET = 0x70 };

/* The bits of TRCCONFIGR that put a thread's id in the trace. */
enum { TRACES_THREAD_IDS = 1 << 6 | 1 << 7 | 1 << 15 };

static const struct tp_cause truncated_capture = {
    .name = "etm_truncated_capture",
    .severity = TP_WARNING,
    .message = "{#capture} lost trace because the buffer filled up. Record with a larger AUX "
               "buffer.",
};

static const struct tp_cause missing_bytes = {
    .name = "etm_missing_bytes",
    .severity = TP_WARNING,
    .message = "{#byte} of trace {was|were} captured but {is|are} not in the file.",
};

static const struct tp_cause overwritten_bytes = {
    .name = "etm_overwritten_bytes",
    .severity = TP_NOTE,
    .message = "{#byte} of trace {was|were} overwritten before the buffer was saved.",
};

static const struct tp_cause unclaimed_bytes = {
    .name = "etm_unclaimed_bytes",
    .severity = TP_WARNING,
    .message = "{#byte} of trace {is|are} left out because no AUX record of a known CPU "
               "describes {it|them}.",
};

/* The part of a buffer that an AUX record describes. */
struct extent {
    uint64_t buffer;
    uint64_t start;
    uint64_t end;
    bool is_framed;
};

static void choose_units(struct tp_etm_extents *extents, const struct tp_perf_record *record,
                         struct tp_etm_unit *own, bool is_framed)
{
    struct tp_etm_units *units = extents->units;
    bool is_per_thread = extents->aux->is_per_thread;
    bool names_threads = (own->configuration.trcconfigr & TRACES_THREAD_IDS) != 0;

    extents->templates.count = 0;
    if (own->next_chunk.session == 0)
        tp_etm_start_session(own, 0, extents->input->out);
    own->next_chunk.tid = is_per_thread || !names_threads ? TP_MAX(record->tid, 0) : 0;
    TP_PUSH(&extents->templates, own->next_chunk);
    for (size_t i = 0; is_framed && i < units->list.count; i++) {
        struct tp_etm_unit *unit = &units->list.items[i];

        if (unit == own || !tp_etm_unit_reaches(units, unit, record->cpu))
            continue;

        /* A CPU that has not started yet is most likely idle, and needs no session of its own. */
        struct tp_etm_chunk chunk = unit->next_chunk;

        chunk.session = chunk.session != 0 ? chunk.session : own->next_chunk.session;
        chunk.tid = is_per_thread ? TP_MAX(record->tid, 0) : 0;
        TP_PUSH(&extents->templates, chunk);
    }
}

/* Writes the stored parts of an extent. After a hole, the trace is decoded from reset. */
static bool write_stored(struct tp_etm_extents *extents, struct tp_etm_capture *capture,
                         struct extent extent, uint64_t *written, struct tp_error *err)
{
    uint64_t step = extent.is_framed ? TP_ETM_FRAME_SIZE : 1;

    for (uint64_t position = extent.start; position < extent.end;) {
        const struct tp_perf_slice *slice = tp_perf_aux_find(extents->aux, extent.buffer, position);
        struct tp_cursor bytes;

        if (slice == NULL || slice->start >= extent.end)
            break;
        if (slice->start > position) {
            uint64_t to_next_frame = (extent.start - slice->start) % step;

            tp_etm_capture_break(capture);
            position = slice->start + TP_MIN(to_next_frame, extent.end - slice->start);
            continue;
        }
        if (!tp_perf_aux_read(extents->aux, slice, position, extent.end, &bytes, err) ||
            !tp_channel_check(extents->input->channel, err))
            return false;
        tp_etm_capture_add(capture, bytes);
        position += bytes.left;
        *written += bytes.left;
    }
    return true;
}

/* Linux aligns a TRBE's next capture with Ignore packets, which no AUX record covers. Claims those
 * that lie between a buffer's latest capture and `end`. */
static bool claim_padding(struct tp_etm_extents *extents, uint64_t buffer, uint64_t end,
                          struct tp_error *err)
{
    uint64_t position = tp_map_get(&extents->positions, buffer);
    struct tp_cursor bytes = {0};

    while (position < end && bytes.left == 0) {
        const struct tp_perf_slice *slice = tp_perf_aux_find(extents->aux, buffer, position);

        if (slice == NULL || slice->start > position)
            break;
        if (!tp_perf_aux_read(extents->aux, slice, position, end, &bytes, err))
            return false;
        for (; bytes.left > 0 && *bytes.next == IGNORE_PACKET; tp_skip(&bytes, 1)) {
            extents->unclaimed -= extents->unclaimed > 0;
            position++;
        }
    }
    return true;
}

bool tp_etm_write_extent(struct tp_etm_extents *extents, const struct tp_perf_record *record,
                         struct tp_error *err)
{
    struct tp_losses *losses = &extents->input->losses;
    struct tp_etm_unit *own = tp_etm_unit_of(extents->units, record->cpu);
    struct tp_cursor body = record->body;
    uint64_t position = tp_u64(&body);
    uint64_t size = tp_u64(&body);
    uint64_t flags = tp_u64(&body);
    bool overwrites = (flags & AUX_OVERWRITE) != 0;
    struct extent extent = {
        .buffer = tp_perf_aux_buffer(extents->aux, record),
        .start = overwrites ? position - TP_MIN(size, position) : position,
        .end = overwrites ? position : tp_end_of(position, size),
        .is_framed = (flags & AUX_RAW) == 0,
    };

    if (body.overrun)
        tp_perf_lose_record(losses, record);
    if (!overwrites && (flags & (AUX_TRUNCATED | AUX_PARTIAL)) != 0)
        tp_lose(losses, &truncated_capture, 1);

    /* Records can overlap, and no instruction may be counted twice. */
    extent.start = TP_MAX(extent.start, tp_map_get(&extents->positions, extent.buffer));
    if (body.overrun || own == NULL || extent.start >= extent.end)
        return true;
    if (!claim_padding(extents, extent.buffer, extent.start, err))
        return false;
    tp_map_set(&extents->positions, extent.buffer, extent.end);
    choose_units(extents, record, own, extent.is_framed);

    struct tp_etm_capture *capture = tp_etm_capture_begin(
        extent.is_framed ? TP_ETM_ALIGNED_FRAMES : TP_ETM_UNFRAMED, extents->templates.items,
        extents->templates.count, extents->input->out);
    uint64_t written = 0;
    bool ok = write_stored(extents, capture, extent, &written, err);

    tp_etm_capture_end(capture, losses);
    for (size_t i = 0; i < extents->templates.count; i++) {
        const struct tp_etm_chunk *chunk = &extents->templates.items[i];

        tp_etm_unit_of(extents->units, chunk->cpu)->next_chunk.chunk_set_id = chunk->chunk_set_id;
    }
    tp_lose(losses, overwrites ? &overwritten_bytes : &missing_bytes,
            extent.end - extent.start - written);
    extents->unclaimed -= TP_MIN(written, extents->unclaimed);
    extents->overwrites |= overwrites;
    return ok;
}

bool tp_etm_extents_finish(struct tp_etm_extents *extents, struct tp_error *err)
{
    const struct tp_perf_slice *slices = extents->aux->slices.items;

    for (size_t i = 0; i < extents->aux->slices.count; i++)
        if ((i == 0 || slices[i].buffer != slices[i - 1].buffer) &&
            !claim_padding(extents, slices[i].buffer, UINT64_MAX, err))
            return false;

    /* In overwrite mode the whole buffer is saved, used or not. */
    tp_lose(&extents->input->losses, &unclaimed_bytes,
            extents->overwrites ? 0 : extents->unclaimed);
    return true;
}

void tp_etm_extents_deinit(struct tp_etm_extents *extents)
{
    free(extents->templates.items);
    tp_map_deinit(&extents->positions);
}
