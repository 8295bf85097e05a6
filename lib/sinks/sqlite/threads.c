/* The process, thread and jit_code tables. */
#include <limits.h>

#include "base/text.h"
#include "model/label_text.h"
#include "model/names.h"
#include "sinks/sqlite/export.h"

void tp_sql_note_thread(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_thread thread = tp_thread_at(batch, row);

    if (tp_lifetimes_add_row(&input->lifetimes, &thread))
        tp_sql_needed_utid(input, thread.id);
    TP_EXTEND(&input->call_stacks, input->lifetimes.threads.count);
}

void tp_sql_note_deletion(struct tp_sql_input *input, const struct tp_batch *batch, size_t row)
{
    struct tp_jit_deletion deletion = tp_jit_deletion_at(batch, row);

    TP_EXTEND(&input->code_deletions, (size_t)deletion.code + 1);
    input->code_deletions.items[deletion.code] = tp_sql_time(input, deletion.ts);
}

void tp_sql_add_labels(struct tp_sql_input *input, struct tp_sql_value utid, struct tp_texts labels)
{
    for (size_t i = 0; i < labels.count; i++) {
        input->text.size = 0;

        const char *value = tp_split_label(&input->text, labels.items[i]);

        TP_INSERT(input->database, "label (input_id, utid, key, value)", input->id, utid,
                  tp_sql_text(tp_buffer_string(&input->text)), tp_sql_text(value));
    }
}

static void add_code(struct tp_sql_input *input, const struct tp_jit_code *code)
{
    /* The thread that loaded the code may appear nowhere else. */
    uint32_t loader = tp_thread_index_at(&input->lifetimes, code->pid, code->tid, code->create_ts);

    input->text.size = 0;
    tp_append_base64(&input->text, code->machine_code.items, code->machine_code.count);
    TP_INSERT(input->database,
              "jit_code (id, input_id, create_ts, estimated_delete_ts, utid, start_address, size,"
              " function_name, native_code_base64, tier, source_file, line_number)",
              tp_sql_reference(input, TP_KIND_JIT_CODE, code->id), input->id,
              tp_sql_time(input, code->create_ts), input->code_deletions.items[code->id],
              tp_sql_define(input, TP_KIND_THREAD, loader), tp_sql_integer(code->start),
              tp_sql_integer(code->size), tp_sql_text(code->name),
              tp_sql_nonempty(tp_buffer_string(&input->text)), tp_sql_nonempty(code->tier),
              tp_sql_nonempty(code->file), tp_sql_nonzero(code->line));
}

static void add_process(struct tp_sql_input *input, uint32_t index)
{
    const struct tp_process_life *process = &input->lifetimes.processes.items[index];

    TP_INSERT(input->database, "process (id, upid, input_id, pid, name, start_ts)",
              tp_sql_upid(input, index), tp_sql_upid(input, index), input->id,
              tp_sql_integer(process->pid), tp_sql_nonempty(process->name),
              tp_sql_time_if_known(input, process->start));
}

static void add_thread_name(struct tp_sql_input *input, uint32_t row_id)
{
    const struct tp_thread *row = tp_thread_of(input->stream, row_id);

    TP_INSERT(input->database, "thread_name (input_id, utid, ts, name)", input->id,
              tp_sql_needed_utid(input, row_id), tp_sql_time_if_known(input, row->since),
              tp_sql_nonempty(row->name));
}

static void add_thread(struct tp_sql_input *input, uint32_t index)
{
    const struct tp_thread_life *thread = &input->lifetimes.threads.items[index];
    struct tp_sql_value utid = tp_sql_define(input, TP_KIND_THREAD, index);
    const struct tp_thread *row = &thread->latest;
    bool is_async = tp_is_async_track(row);
    bool is_idle = row->pid == 0 && row->tid == 0 && tp_starts_with(row->name, "swapper");

    TP_INSERT(input->database,
              "thread (id, utid, input_id, tid, name, start_ts, upid, is_main_thread, is_idle)",
              utid, utid, input->id, tp_sql_integer(tp_exported_tid(row)),
              tp_sql_nonempty(row->name), tp_sql_time_if_known(input, thread->start),
              tp_sql_upid(input, thread->process), tp_sql_integer(row->is_main),
              tp_sql_integer(is_idle));
    TP_INSERT(input->database, "thread_track (id, name, utid, input_id)", utid,
              tp_sql_if(is_async, tp_sql_text(row->name)), utid, input->id);
    tp_sql_add_labels(input, utid, row->labels);
}

void tp_sql_add_threads_and_code(struct tp_sql_input *input)
{
    const struct tp_stream *stream = input->stream;
    struct tp_lifetimes *lifetimes = &input->lifetimes;

    /* Thread 0 stands for "no thread", and has a utid only if a slice or a sample needed one. */
    bool has_blank_thread = input->row_ids[TP_KIND_THREAD].items[0] != 0;
    uint32_t first = has_blank_thread ? 0 : 1;

    tp_lifetimes_complete(lifetimes, stream, has_blank_thread);
    for (uint32_t id = first; id < lifetimes->thread_of_row.count; id++)
        add_thread_name(input, id);
    TP_EXTEND(&input->code_deletions, (size_t)stream->defined[TP_KIND_JIT_CODE] + 1);
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_JIT_CODE]; id++)
        add_code(input, tp_jit_code_of(stream, id));
    for (uint32_t index = 0; index < lifetimes->processes.count; index++)
        add_process(input, index);
    for (uint32_t index = first; index < lifetimes->threads.count; index++)
        add_thread(input, index);
}
