/* The process, thread and jit_code tables. */
#include <limits.h>

#include "base/map.h"
#include "base/text.h"
#include "model/names.h"
#include "sinks/sqlite/input.h"

/* A vector's index + 1 is a number here, and 0 is none. */
struct process {
    uint64_t upid;
    int32_t pid;
    const char *name;
    bool named_by_main_thread;
    int64_t start;
    uint32_t predecessor; /* the earlier process with this pid */
};

struct thread {
    uint64_t utid;
    uint32_t process;
    int64_t start;
    struct tp_thread latest; /* the row with its last name */
    uint32_t predecessor;    /* the earlier thread with this pid and tid */
};

struct census {
    struct tp_sql_input *input;
    TP_VEC(struct process) processes;
    TP_VEC(struct thread) threads;
    struct tp_map processes_by_life; /* pid and pid_reuse */
    struct tp_map processes_by_pid;  /* the latest */
    struct tp_map threads_by_utid;
    struct tp_map threads_by_tid; /* pid and tid; the latest */
};

bool tp_sql_note_threads(void *state, const struct tp_batch *batch, TP_UNUSED struct tp_error *err)
{
    struct tp_sql_input *input = state;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_thread thread = tp_thread_at(batch, row);
        bool is_renamed = thread.previous != 0 && thread.previous < thread.id;

        if (thread.id < input->first_names.count)
            continue; /* a revision */
        TP_PUSH(&input->first_names,
                is_renamed ? input->first_names.items[thread.previous] : thread.id);
        TP_EXTEND(&input->call_stacks, input->first_names.count);
        tp_sql_define(input, TP_KIND_THREAD, TP_LAST(&input->first_names));
    }
    return true;
}

bool tp_sql_note_deletions(void *state, const struct tp_batch *batch,
                           TP_UNUSED struct tp_error *err)
{
    struct tp_sql_input *input = state;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_jit_deletion deletion = tp_jit_deletion_at(batch, row);

        TP_EXTEND(&input->code_deletions, (size_t)deletion.code + 1);
        input->code_deletions.items[deletion.code] = tp_sql_time(input, deletion.ts);
    }
    return true;
}

static uint32_t enter_process(struct census *census, const struct tp_thread *row)
{
    uint64_t life = tp_pair((uint32_t)row->pid, row->pid_reuse);
    uint32_t number = tp_map_number(&census->processes_by_life, life);

    if (number > census->processes.count) {
        struct process process = {
            .upid = ++census->input->exporter->last_upid,
            .pid = row->pid,
            .name = "",
            .start = row->since,
            .predecessor = (uint32_t)tp_map_get(&census->processes_by_pid, (uint32_t)row->pid),
        };

        TP_PUSH(&census->processes, process);
        tp_map_set(&census->processes_by_pid, (uint32_t)row->pid, number);
    }

    struct process *process = &census->processes.items[number - 1];

    process->start = TP_MIN(process->start, row->since);
    if (row->process[0] != '\0' && (row->is_main || !process->named_by_main_thread)) {
        process->name = row->process;
        process->named_by_main_thread = row->is_main;
    }
    return number;
}

static uint64_t tid_key(int32_t pid, int32_t tid)
{
    return tp_pair((uint32_t)pid, (uint32_t)tid);
}

static void enter_thread(struct census *census, uint64_t utid, uint32_t process,
                         const struct tp_thread *row)
{
    uint64_t key = tid_key(row->pid, row->tid);
    struct thread thread = {.utid = utid,
                            .process = process,
                            .start = row->since,
                            .latest = *row,
                            .predecessor = (uint32_t)tp_map_get(&census->threads_by_tid, key)};

    TP_PUSH(&census->threads, thread);
    tp_map_set(&census->threads_by_utid, utid, census->threads.count);
    if (!tp_is_async_track(row))
        tp_map_set(&census->threads_by_tid, key, census->threads.count);
}

static void enter_thread_row(struct census *census, uint64_t utid, const struct tp_thread *row)
{
    struct tp_sql_input *input = census->input;
    uint32_t process = enter_process(census, row);
    uint64_t number = tp_map_get(&census->threads_by_utid, utid);

    if (number == 0) {
        enter_thread(census, utid, process, row);
    } else {
        census->threads.items[number - 1].process = process;
        census->threads.items[number - 1].latest = *row;
    }
    TP_INSERT(input->database, "thread_name (input_id, utid, ts, name)", input->id,
              tp_sql_integer(utid), tp_sql_time_if_known(input, row->since),
              tp_sql_nonempty(row->name));
}

/* Returns the utid of the thread that loaded some code, which may have left no other trace. */
static uint64_t loader_of(struct census *census, const struct tp_jit_code *code)
{
    struct tp_thread unseen = {.pid = code->pid,
                               .tid = code->tid,
                               .name = "",
                               .process = "",
                               .is_main = code->pid == code->tid};
    uint32_t process = (uint32_t)tp_map_get(&census->processes_by_pid, (uint32_t)code->pid);
    uint32_t number = (uint32_t)tp_map_get(&census->threads_by_tid, tid_key(code->pid, code->tid));

    if (process == 0)
        process = enter_process(census, &unseen);
    while (census->processes.items[process - 1].start > code->create_ts &&
           census->processes.items[process - 1].predecessor != 0)
        process = census->processes.items[process - 1].predecessor;

    uint64_t utid = 0;

    while (number != 0) {
        const struct thread *thread = &census->threads.items[number - 1];

        if (thread->process == process) {
            utid = thread->utid;
            if (thread->start <= code->create_ts)
                break;
        }
        number = thread->predecessor;
    }
    if (utid == 0) {
        utid = ++census->input->exporter->last_ids[TP_KIND_THREAD];
        enter_thread(census, utid, process, &unseen);
    }
    return utid;
}

static void append_base64(struct tp_buffer *buffer, const void *bytes, size_t size)
{
    enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, DIGIT_BITS = 6, DIGIT_MASK = 0x3f };
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *input = bytes;

    for (size_t at = 0; at < size; at += GROUP_BYTES) {
        size_t present = TP_MIN(size - at, GROUP_BYTES);
        uint32_t group = 0;

        for (size_t i = 0; i < GROUP_BYTES; i++)
            group = group << CHAR_BIT | (i < present ? input[at + i] : 0);
        for (size_t i = 0; i < GROUP_DIGITS; i++) {
            uint32_t digit = group >> (GROUP_DIGITS - 1 - i) * DIGIT_BITS & DIGIT_MASK;

            tp_append_byte(buffer, i <= present ? digits[digit] : '=');
        }
    }
}

static void add_code(struct census *census, const struct tp_jit_code *code)
{
    struct tp_sql_input *input = census->input;

    input->text.size = 0;
    append_base64(&input->text, code->machine_code.items, code->machine_code.count);
    TP_INSERT(input->database,
              "jit_code (id, input_id, create_ts, estimated_delete_ts, utid, start_address, size,"
              " function_name, native_code_base64, tier, source_file, line_number)",
              tp_sql_reference(input, TP_KIND_JIT_CODE, code->id), input->id,
              tp_sql_time(input, code->create_ts), input->code_deletions.items[code->id],
              tp_sql_integer(loader_of(census, code)), tp_sql_integer(code->start),
              tp_sql_integer(code->size), tp_sql_text(code->name),
              tp_sql_nonempty(tp_buffer_string(&input->text)), tp_sql_nonempty(code->tier),
              tp_sql_nonempty(code->file), tp_sql_nonzero(code->line));
}

static void add_process(struct tp_sql_input *input, const struct process *process)
{
    TP_INSERT(input->database, "process (id, upid, input_id, pid, name, start_ts)",
              tp_sql_integer(process->upid), tp_sql_integer(process->upid), input->id,
              tp_sql_integer(process->pid), tp_sql_nonempty(process->name),
              tp_sql_time_if_known(input, process->start));
}

static void add_thread(const struct census *census, const struct thread *thread)
{
    struct tp_sql_input *input = census->input;
    struct tp_sql_value utid = tp_sql_integer(thread->utid);
    const struct tp_thread *row = &thread->latest;
    bool is_async = tp_is_async_track(row);
    bool is_idle = row->pid == 0 && row->tid == 0 && tp_starts_with(row->name, "swapper");

    TP_INSERT(input->database,
              "thread (id, utid, input_id, tid, name, start_ts, upid, is_main_thread, is_idle)",
              utid, utid, input->id, tp_sql_integer(tp_exported_tid(row)),
              tp_sql_nonempty(row->name), tp_sql_time_if_known(input, thread->start),
              tp_sql_integer(census->processes.items[thread->process - 1].upid),
              tp_sql_integer(row->is_main), tp_sql_integer(is_idle));
    TP_INSERT(input->database, "thread_track (id, name, utid, input_id)", utid,
              tp_sql_if(is_async, tp_sql_text(row->name)), utid, input->id);
    tp_sql_add_labels(input, utid, row->labels);
}

void tp_sql_add_threads_and_code(struct tp_sql_input *input)
{
    const struct tp_stream *stream = input->stream;
    struct census census = {.input = input};

    /* The blank thread, 0, has a utid only if a slice or a sample needed one. */
    for (uint32_t id = 0; id < input->first_names.count; id++) {
        uint64_t utid = input->row_ids[TP_KIND_THREAD].items[input->first_names.items[id]];

        if (utid != 0)
            enter_thread_row(&census, utid, tp_thread_of(stream, id));
    }
    TP_EXTEND(&input->code_deletions, (size_t)stream->defined[TP_KIND_JIT_CODE] + 1);
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_JIT_CODE]; id++)
        add_code(&census, tp_jit_code_of(stream, id));
    for (size_t i = 0; i < census.processes.count; i++)
        add_process(input, &census.processes.items[i]);
    for (size_t i = 0; i < census.threads.count; i++)
        add_thread(&census, &census.threads.items[i]);

    free(census.processes.items);
    free(census.threads.items);
    tp_map_deinit(&census.processes_by_life);
    tp_map_deinit(&census.processes_by_pid);
    tp_map_deinit(&census.threads_by_utid);
    tp_map_deinit(&census.threads_by_tid);
}
