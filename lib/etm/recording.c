#include "etm/recording.h"

#include "etm/capture.h"
#include "etm/frames.h"
#include "etm/units.h"
#include "perf/aux.h"
#include "perf/order.h"
#include "perf/reader.h"
#include "perf/system.h"

enum { AUX_TRUNCATED = 0x1, AUX_OVERWRITE = 0x2, AUX_PARTIAL = 0x4, AUX_RAW = 0x100 };

enum { IGNORE_PACKET = 0x70 };

/* The bits of TRCCONFIGR that put a thread's id in the trace. */
enum { TRACES_THREAD_IDS = 1 << 6 | 1 << 7 | 1 << 15 };

static const struct tp_cause truncated_capture = {
    .name = "etm_truncated_capture",
    .severity = TP_WARNING,
    .message = "times that the trace buffer filled up, and trace was lost",
};

static const struct tp_cause missing_bytes = {
    .name = "etm_missing_bytes",
    .severity = TP_WARNING,
    .message = "bytes of trace that were captured but are not in the file",
};

static const struct tp_cause overwritten_bytes = {
    .name = "etm_overwritten_bytes",
    .severity = TP_NOTE,
    .message = "bytes of trace that were overwritten before a snapshot was taken",
};

static const struct tp_cause unclaimed_bytes = {
    .name = "etm_unclaimed_bytes",
    .severity = TP_WARNING,
    .message = "bytes of trace left out because no AUX record of a known CPU describes them",
};

struct tokenizer {
    struct tp_input *input;
    struct tp_perf_container container;
    struct tp_perf_aux aux;
    struct tp_perf_order order;
    struct tp_perf_system system;
    struct tp_etm_units units;

    struct tp_map positions; /* from a buffer to the end of its latest capture */
    uint64_t unclaimed;
    bool overwrites;

    /* The capture being written, and the units that it can hold. */
    struct tp_etm_capture *capture;
    TP_VEC(struct tp_etm_chunk) patterns;
};

/* What an AUX record delimits. */
struct extent {
    uint64_t buffer;
    uint64_t start;
    uint64_t end;
    bool is_framed;
};

/* Threads and sessions */

/* The trace has only a thread's id, so each thread needs a row that gives its process. */
static void introduce(struct tokenizer *tokenizer, int32_t pid, int32_t tid)
{
    if (pid >= 0 && tid >= 0)
        tp_perf_thread_id(&tokenizer->system.threads, pid, tid);
}

static void introduce_subject(struct tokenizer *tokenizer, const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    int32_t pid = (int32_t)tp_u32(&body);

    if (record->type == TP_PERF_FORK)
        tp_skip(&body, sizeof(uint32_t)); /* the parent */

    int32_t tid = (int32_t)tp_u32(&body);

    if (!body.overrun)
        introduce(tokenizer, pid, tid);
}

/* In a stream with no order, only the end of a batch keeps rows of two kinds in theirs. */
static void track_system(struct tokenizer *tokenizer, const struct tp_perf_record *record)
{
    struct tp_writer *out = tokenizer->input->out;
    bool changes_process = record->type == TP_PERF_FORK || record->type == TP_PERF_COMM;

    if (out->tables[changes_process ? TP_KIND_MMAP : TP_KIND_PROCESS_CHANGE].rows > 0)
        tp_writer_flush(out);
    tp_perf_system_track(&tokenizer->system, record);
    if (changes_process || record->type == TP_PERF_MMAP || record->type == TP_PERF_MMAP2)
        introduce_subject(tokenizer, record);
}

static void start_session(struct tokenizer *tokenizer, struct tp_etm_unit *unit, uint64_t time)
{
    struct tp_etm_session session = {.configuration = unit->configuration.id,
                                     .start_ts = (int64_t)time};

    unit->next_chunk.session = tp_define_etm_session(tokenizer->input->out, &session);
    unit->next_chunk.chunk_set_id = 0;
}

/* Captures */

static void add_pattern(struct tokenizer *tokenizer, struct tp_etm_unit *unit, int32_t tid)
{
    if (unit->next_chunk.session == 0)
        start_session(tokenizer, unit, 0);
    unit->next_chunk.tid = TP_MAX(tid, 0);
    TP_PUSH(&tokenizer->patterns, unit->next_chunk);
}

static void choose_units(struct tokenizer *tokenizer, const struct tp_perf_record *record,
                         struct tp_etm_unit *own, bool is_framed)
{
    struct tp_etm_units *units = &tokenizer->units;
    bool is_per_thread = tokenizer->aux.is_per_thread;
    bool names_threads = (own->configuration.trcconfigr & TRACES_THREAD_IDS) != 0;

    tokenizer->patterns.count = 0;
    add_pattern(tokenizer, own, is_per_thread || !names_threads ? record->tid : 0);
    for (size_t i = 0; is_framed && i < units->list.count; i++) {
        struct tp_etm_unit *unit = &units->list.items[i];

        if (unit == own || !tp_etm_unit_reaches(units, unit, record->cpu))
            continue;

        /* A CPU that has not started yet is most likely idle, and needs no session of its own. */
        struct tp_etm_chunk pattern = unit->next_chunk;

        pattern.session = pattern.session != 0 ? pattern.session : own->next_chunk.session;
        pattern.tid = is_per_thread ? TP_MAX(record->tid, 0) : 0;
        TP_PUSH(&tokenizer->patterns, pattern);
    }
}

static void end_capture(struct tokenizer *tokenizer)
{
    if (tokenizer->capture == NULL)
        return;
    tp_etm_capture_end(tokenizer->capture, &tokenizer->input->losses);
    tokenizer->capture = NULL;
    for (size_t i = 0; i < tokenizer->patterns.count; i++) {
        const struct tp_etm_chunk *pattern = &tokenizer->patterns.items[i];

        tp_etm_unit_of(&tokenizer->units, pattern->cpu)->next_chunk.chunk_set_id =
            pattern->chunk_set_id;
    }
}

/* Writes the stored parts of an extent. After a hole, the trace is decoded from reset. */
static bool write_extent(struct tokenizer *tokenizer, struct extent extent, uint64_t *written,
                         struct tp_error *err)
{
    uint64_t step = extent.is_framed ? TP_ETM_FRAME_SIZE : 1;

    for (uint64_t position = extent.start; position < extent.end;) {
        const struct tp_perf_slice *slice =
            tp_perf_aux_find(&tokenizer->aux, extent.buffer, position);
        struct tp_cursor bytes;

        if (slice == NULL || slice->start >= extent.end)
            break;
        if (slice->start > position) {
            uint64_t to_next_frame = (extent.start - slice->start) % step;

            end_capture(tokenizer);
            position = slice->start + TP_MIN(to_next_frame, extent.end - slice->start);
            continue;
        }
        if (!tp_perf_aux_read(&tokenizer->aux, slice, position, extent.end, &bytes, err) ||
            !tp_channel_check(tokenizer->input->channel, err))
            return false;
        if (tokenizer->capture == NULL)
            tokenizer->capture = tp_etm_capture_begin(
                extent.is_framed ? TP_ETM_ALIGNED_FRAMES : TP_ETM_UNFRAMED,
                tokenizer->patterns.items, tokenizer->patterns.count, tokenizer->input->out);
        tp_etm_capture_add(tokenizer->capture, bytes);
        position += bytes.left;
        *written += bytes.left;
    }
    return true;
}

/* Linux aligns a TRBE's next capture with Ignore packets, which no AUX record covers. Claims those
 * that lie between a buffer's latest capture and `end`. */
static bool claim_padding(struct tokenizer *tokenizer, uint64_t buffer, uint64_t end,
                          struct tp_error *err)
{
    uint64_t position = tp_map_get(&tokenizer->positions, buffer);
    struct tp_cursor bytes = {0};

    while (position < end && bytes.left == 0) {
        const struct tp_perf_slice *slice = tp_perf_aux_find(&tokenizer->aux, buffer, position);

        if (slice == NULL || slice->start > position)
            break;
        if (!tp_perf_aux_read(&tokenizer->aux, slice, position, end, &bytes, err))
            return false;
        for (; bytes.left > 0 && *bytes.next == IGNORE_PACKET; tp_skip(&bytes, 1)) {
            tokenizer->unclaimed -= tokenizer->unclaimed > 0;
            position++;
        }
    }
    return true;
}

static bool claim_last_padding(struct tokenizer *tokenizer, struct tp_error *err)
{
    const struct tp_perf_slice *slices = tokenizer->aux.slices.items;

    for (size_t i = 0; i < tokenizer->aux.slices.count; i++)
        if ((i == 0 || slices[i].buffer != slices[i - 1].buffer) &&
            !claim_padding(tokenizer, slices[i].buffer, UINT64_MAX, err))
            return false;
    return true;
}

static bool take_capture(struct tokenizer *tokenizer, const struct tp_perf_record *record,
                         struct tp_error *err)
{
    struct tp_losses *losses = &tokenizer->input->losses;
    struct tp_etm_unit *own = tp_etm_unit_of(&tokenizer->units, record->cpu);
    struct tp_cursor body = record->body;
    uint64_t position = tp_u64(&body);
    uint64_t size = tp_u64(&body);
    uint64_t flags = tp_u64(&body);
    bool overwrites = (flags & AUX_OVERWRITE) != 0;
    struct extent extent = {
        .buffer = tp_perf_aux_buffer(&tokenizer->aux, record),
        .start = overwrites ? position - TP_MIN(size, position) : position,
        .end = overwrites ? position : position + TP_MIN(size, UINT64_MAX - position),
        .is_framed = (flags & AUX_RAW) == 0,
    };

    if (body.overrun)
        tp_perf_lose_record(losses, record);
    if (!overwrites && (flags & (AUX_TRUNCATED | AUX_PARTIAL)) != 0)
        tp_lose_because(losses, &truncated_capture, 1, "record with a larger AUX buffer");

    /* No instruction may count twice. */
    extent.start = TP_MAX(extent.start, tp_map_get(&tokenizer->positions, extent.buffer));
    if (body.overrun || own == NULL || extent.start >= extent.end)
        return true;
    if (!claim_padding(tokenizer, extent.buffer, extent.start, err))
        return false;
    tp_map_set(&tokenizer->positions, extent.buffer, extent.end);
    choose_units(tokenizer, record, own, extent.is_framed);

    uint64_t written = 0;
    bool ok = write_extent(tokenizer, extent, &written, err);

    end_capture(tokenizer);
    tp_lose(losses, overwrites ? &overwritten_bytes : &missing_bytes,
            extent.end - extent.start - written);
    tokenizer->unclaimed -= TP_MIN(written, tokenizer->unclaimed);
    tokenizer->overwrites |= overwrites;
    return ok;
}

/* The two passes */

static bool take_in_time_order(void *context, const struct tp_perf_record *record,
                               struct tp_error *err)
{
    struct tokenizer *tokenizer = context;
    struct tp_etm_unit *unit = tp_etm_unit_of(&tokenizer->units, record->cpu);

    switch (record->type) {
    case TP_PERF_AUXTRACE_INFO:
        return tp_etm_units_read(&tokenizer->units, record, tokenizer->input->out, err);
    case TP_PERF_AUX:
        introduce(tokenizer, record->pid, record->tid);
        return take_capture(tokenizer, record, err);
    case TP_PERF_ITRACE_START:
        introduce_subject(tokenizer, record);
        if (unit != NULL)
            start_session(tokenizer, unit, record->time);
        return true;
    case TP_PERF_SWITCH_CPU_WIDE:
        introduce_subject(tokenizer, record);
        introduce(tokenizer, record->pid, record->tid);
        return true;
    default:
        if (tp_perf_system_wants(record->type))
            track_system(tokenizer, record);
        return true;
    }
}

static bool take_in_file_order(void *context, const struct tp_perf_record *record,
                               struct tp_error *err)
{
    struct tokenizer *tokenizer = context;
    struct tp_perf_record placed = *record;

    switch (record->type) {
    case TP_PERF_FINISHED_ROUND:
        return tp_perf_order_end_round(&tokenizer->order, err);
    case TP_PERF_AUXTRACE_INFO: /* what came before belongs to the set before */
        return tp_perf_order_finish(&tokenizer->order, err) &&
               take_in_time_order(tokenizer, record, err);
    case TP_PERF_AUX:
    case TP_PERF_ITRACE_START:
    case TP_PERF_SWITCH_CPU_WIDE:
        if (placed.time == 0) /* the event that reports mappings may have times all the same */
            placed.time = tokenizer->order.newest_time;
        return tp_perf_order_add(&tokenizer->order, &placed, err);
    default:
        return !tp_perf_system_wants(record->type) ||
               tp_perf_order_add(&tokenizer->order, record, err);
    }
}

static bool survey_record(void *context, const struct tp_perf_record *record, struct tp_error *err)
{
    static const char *const other_kinds[TP_PERF_AUX_KIND_COUNT + 1] = {
        [TP_PERF_AUX_INTEL_PT] = "Intel PT",
        [TP_PERF_AUX_INTEL_BTS] = "Intel BTS",
        [TP_PERF_AUX_ARM_SPE] = "Arm SPE",
        [TP_PERF_AUX_S390] = "s390 sampling facility",
        [TP_PERF_AUX_HISILICON_PTT] = "HiSilicon PTT",
        [TP_PERF_AUX_KIND_COUNT] = "an unknown kind of",
    };
    struct tokenizer *tokenizer = context;
    const char *other_kind = other_kinds[tokenizer->container.recording.aux_kind];

    if (other_kind != NULL)
        return tp_fail(err, "this is %s trace; only Arm ETMv4 and ETE are read", other_kind);
    if (record->type == TP_PERF_AUX_OUTPUT_HW_ID)
        return tp_etm_units_announce(&tokenizer->units, record, err);
    return record->type != TP_PERF_AUXTRACE ||
           tp_perf_aux_add(&tokenizer->aux, record, &tokenizer->input->losses, err);
}

/* Finds the trace's bytes and ids, which come after the records that need them. */
static bool survey(struct tokenizer *tokenizer, struct tp_error *err)
{
    struct tp_perf_container *container = &tokenizer->container;
    struct tp_losses counted_later = {0};
    bool ok = tp_perf_read_records(container, &counted_later, survey_record, tokenizer, err);

    tp_losses_deinit(&counted_later);
    if (!ok)
        return false;
    tokenizer->unclaimed = tp_perf_aux_finish(&tokenizer->aux);
    if (container->has_branch_lists && tokenizer->aux.slices.count == 0)
        return tp_fail(err, "simpleperf has reduced this trace to branch lists, which are not "
                            "supported; record without --decode-etm");
    if (container->recording.aux_kind != TP_PERF_AUX_CORESIGHT)
        return tp_fail(err, "this recording holds no ETM trace; read samples with perf-tokenize");
    if (container->is_pipe) { /* its attrs are about to arrive again */
        tp_perf_attrs_deinit(&container->recording.attrs);
        container->recording.attrs = (struct tp_perf_attrs){0};
    }
    return true;
}

static bool read_recording(struct tokenizer *tokenizer, struct tp_error *err)
{
    struct tp_perf_container *container = &tokenizer->container;
    struct tp_input *input = tokenizer->input;
    struct tp_losses *losses = &input->losses;

    if (!tp_perf_open(container, input->source, losses, err) ||
        (container->is_pipe && !tp_source_make_seekable(input->source, err)) ||
        !survey(tokenizer, err))
        return false;

    tp_perf_system_begin(&tokenizer->system, &container->recording, input, "etm", TP_ORDER_NONE);
    tokenizer->order.merged = container->recording.is_simpleperf;
    if (!tp_perf_read_initial_records(container, losses, take_in_time_order, tokenizer, err) ||
        !tp_perf_read_records(container, losses, take_in_file_order, tokenizer, err) ||
        !tp_perf_order_finish(&tokenizer->order, err) || !claim_last_padding(tokenizer, err))
        return false;

    /* In overwrite mode the whole buffer is saved, used or not. */
    tp_lose(losses, &unclaimed_bytes, tokenizer->overwrites ? 0 : tokenizer->unclaimed);
    return true;
}

bool tp_tokenize_etm_recording(struct tp_input *input, struct tp_error *err)
{
    struct tokenizer tokenizer = {
        .input = input,
        .aux = {.container = &tokenizer.container},
        .order = {.handler = take_in_time_order, .context = &tokenizer},
    };
    bool ok = read_recording(&tokenizer, err);

    free(tokenizer.patterns.items);
    tp_map_deinit(&tokenizer.positions);
    tp_etm_units_deinit(&tokenizer.units);
    tp_perf_system_deinit(&tokenizer.system);
    tp_perf_order_deinit(&tokenizer.order);
    tp_perf_aux_deinit(&tokenizer.aux);
    tp_perf_close(&tokenizer.container);
    return ok;
}
