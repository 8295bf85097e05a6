#include "sources/etm/recording.h"

#include "sources/etm/extents.h"
#include "sources/perf/order.h"
#include "sources/perf/reader.h"
#include "sources/perf/system.h"

struct tokenizer {
    struct tp_input *input;
    struct tp_perf_container container;
    struct tp_perf_aux aux;
    struct tp_perf_order order;
    struct tp_perf_system system;
    struct tp_etm_units units;
    struct tp_etm_extents extents;
};

/* Threads */

/* The trace has only a thread's id, so each thread needs a row that gives its process. */
static void add_thread(struct tokenizer *tokenizer, int32_t pid, int32_t tid)
{
    if (pid >= 0 && tid >= 0)
        tp_task_row(&tokenizer->system.tasks, (struct tp_task_id){pid, tid});
}

static void add_thread_of(struct tokenizer *tokenizer, const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    int32_t pid = (int32_t)tp_u32(&body);

    if (record->type == TP_PERF_FORK)
        tp_skip(&body, sizeof(uint32_t)); /* the parent */

    int32_t tid = (int32_t)tp_u32(&body);

    if (!body.overrun)
        add_thread(tokenizer, pid, tid);
}

/* This stream is not sorted by time, so only a flush keeps mappings and forks in their order. */
static void track_system(struct tokenizer *tokenizer, const struct tp_perf_record *record)
{
    struct tp_writer *out = tokenizer->input->out;
    bool changes_process = record->type == TP_PERF_FORK || record->type == TP_PERF_COMM;

    if (out->tables[changes_process ? TP_KIND_MMAP : TP_KIND_PROCESS_CHANGE].rows > 0)
        tp_writer_flush(out);
    tp_perf_system_track(&tokenizer->system, record);
    if (changes_process || record->type == TP_PERF_MMAP || record->type == TP_PERF_MMAP2)
        add_thread_of(tokenizer, record);
}

/* Flushes keep a session in its place among the mappings, which tells what changed during it. */
static void start_session(struct tokenizer *tokenizer, struct tp_etm_unit *unit, uint64_t time)
{
    struct tp_writer *out = tokenizer->input->out;

    tp_writer_flush(out);
    tp_etm_start_session(unit, time, out);
    tp_writer_flush(out);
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
        add_thread(tokenizer, record->pid, record->tid);
        return tp_etm_write_extent(&tokenizer->extents, record, err);
    case TP_PERF_ITRACE_START:
        add_thread_of(tokenizer, record);
        if (unit != NULL)
            start_session(tokenizer, unit, record->time);
        return true;
    case TP_PERF_SWITCH_CPU_WIDE:
        add_thread_of(tokenizer, record);
        add_thread(tokenizer, record->pid, record->tid);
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
    case TP_PERF_AUXTRACE_INFO: /* earlier records belong to the earlier units */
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
    tokenizer->extents.unclaimed = tp_perf_aux_finish(&tokenizer->aux);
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
    return tp_perf_read_initial_records(container, losses, take_in_time_order, tokenizer, err) &&
           tp_perf_read_records(container, losses, take_in_file_order, tokenizer, err) &&
           tp_perf_order_finish(&tokenizer->order, err) &&
           tp_etm_extents_finish(&tokenizer->extents, err);
}

bool tp_tokenize_etm_recording(struct tp_input *input, struct tp_error *err)
{
    struct tokenizer tokenizer = {
        .input = input,
        .system.mappings.writable_code_is_jit = true,
        .aux = {.container = &tokenizer.container},
        .order = {.handler = take_in_time_order, .context = &tokenizer},
        .extents = {.input = input, .aux = &tokenizer.aux, .units = &tokenizer.units},
    };
    bool ok = read_recording(&tokenizer, err);

    tp_etm_extents_deinit(&tokenizer.extents);
    tp_etm_units_deinit(&tokenizer.units);
    tp_perf_system_deinit(&tokenizer.system);
    tp_perf_order_deinit(&tokenizer.order);
    tp_perf_aux_deinit(&tokenizer.aux);
    tp_perf_close(&tokenizer.container);
    return ok;
}
