#include "filters/unwind/samples.h"

#include "base/listing.h"
#include "filters/jit/pacer.h"
#include "filters/unwind/code.h"

static const struct tp_cause missing_binary = {
    .name = "unwind_missing_binary",
    .severity = TP_WARNING,
    .message = "{#sample} may lack callers: unwinding needs {detail}. Pass a folder that has the "
               "recorded build with --symfs.",
};
static const struct tp_cause past_copy = {
    .name = "unwind_stack_cut",
    .severity = TP_WARNING,
    .message = "{#sample} {lacks its|lack their} outer callers: too little of the stack was "
               "recorded. Record more, with up to --call-graph dwarf,65528.",
};
static const struct tp_cause unsupported = {
    .name = "unwind_unsupported",
    .severity = TP_WARNING,
    .message = "{#sample} {has|have} no callers: only x86-64 and arm64 code can be unwound. Record "
               "with frame pointers (-g) instead.",
};
static const struct tp_cause no_registers = {
    .name = "unwind_no_registers",
    .severity = TP_WARNING,
    .message = "{#sample} {has|have} no callers: the pc or the stack pointer was not recorded. "
               "Record without --user-regs.",
};
static const struct tp_cause no_stack = {
    .name = "unwind_no_stack",
    .severity = TP_NOTE,
    .message = "{#sample} {has|have} no callers: the kernel could not copy the user stack.",
};
static const struct tp_cause no_rule = {
    .name = "unwind_no_rule",
    .severity = TP_NOTE,
    .message = "{#sample} may lack outer callers: unwinding reached code with neither unwind "
               "tables nor a frame pointer.",
};
static const struct tp_cause bad_rule = {
    .name = "unwind_bad_rule",
    .severity = TP_NOTE,
    .message = "{#sample} may lack outer callers: an unwind table led to no valid caller.",
};

struct missing_count {
    const char *path;
    uint64_t stacks;
    uint64_t latest_stack; /* so that a stack counts once */
};

/* A thread's latest walk. Threads may share one, as a walk checks all that it takes from it. */
struct earlier_walk {
    const struct tp_machine *machine;
    uint64_t code_version;
    tp_walked_frames frames;
};

enum { EARLIER_WALKS = 256 };

struct unwinder {
    struct tp_stream *stream;
    const char *arch;
    struct tp_jit_options jit_options;
    struct tp_pacer pacer;
    struct tp_process_code code;
    struct tp_walker walker;
    struct earlier_walk earlier_walks[EARLIER_WALKS]; /* by tid */
    TP_VEC(struct missing_count) missing;             /* by id in code.missing_paths, less 1 */
    uint64_t stacks_with_missing;
    uint64_t samples;
    int64_t latest_sample; /* its time */

    /* The lists of the row being written. */
    TP_VEC(uint64_t) pcs;
    struct tp_buffer pcs_with_caller;
    struct tp_buffer frames;
    struct tp_buffer codes;
};

static void close_stream(void *state)
{
    struct unwinder *unwinder = state;

    tp_pacer_deinit(&unwinder->pacer);
    tp_process_code_deinit(&unwinder->code);
    free(unwinder->walker.frames.items);
    for (size_t i = 0; i < EARLIER_WALKS; i++)
        free(unwinder->earlier_walks[i].frames.items);
    free(unwinder->missing.items);
    free(unwinder->pcs.items);
    tp_buffer_deinit(&unwinder->pcs_with_caller);
    tp_buffer_deinit(&unwinder->frames);
    tp_buffer_deinit(&unwinder->codes);
}

static void count_missing(struct unwinder *unwinder)
{
    const struct tp_process_code *code = &unwinder->code;
    uint64_t stack = ++unwinder->stacks_with_missing;

    TP_EXTEND(&unwinder->missing, code->missing_paths.keys.count);
    for (size_t i = 0; i < code->missing.count; i++) {
        struct missing_count *count = &unwinder->missing.items[code->missing.items[i] - 1];

        count->path = tp_interned(&code->missing_paths, code->missing.items[i]);
        count->stacks += count->latest_stack != stack;
        count->latest_stack = stack;
    }
}

static void count_ending(struct unwinder *unwinder, enum tp_walk_end end, size_t stack_size)
{
    struct tp_losses *losses = &unwinder->stream->losses;

    if (unwinder->code.missing.count > 0) {
        count_missing(unwinder);
    } else if (end == TP_WALK_PAST_COPY && stack_size == 0) {
        tp_lose(losses, &no_stack, 1);
    } else if (end == TP_WALK_PAST_COPY) {
        tp_lose(losses, &past_copy, 1);
    } else if (end != TP_WALK_COMPLETE) {
        tp_lose(losses, end == TP_WALK_NO_RULE ? &no_rule : &bad_rule, 1);
    }
}

/* Cuts a list that runs beside `pcs` to `kept` items, and pads it with zeros to `count`. */
static struct tp_numbers refit(struct tp_buffer *room, struct tp_numbers list, size_t kept,
                               size_t count)
{
    if (list.count == 0)
        return list;
    room->size = 0;
    memset(tp_buffer_extend(room, count * sizeof *list.items), 0, count * sizeof *list.items);
    memcpy(room->bytes, list.items, TP_MIN(kept, list.count) * sizeof *list.items);
    return (struct tp_numbers){(const uint64_t *)room->bytes, count};
}

/* Unless a sample is `adjusted`, later stages subtract one from each caller's address. So an
 * address that must be looked up exactly is written plus one. */
static uint64_t listed_pc(struct tp_walked_frame caller, bool adjusted)
{
    return caller.pc - caller.follows_call + !adjusted;
}

/* Puts the latest walk after the kernel's frames, unless the recorder itself got further. */
static void take_walked_frames(struct unwinder *unwinder, struct tp_raw_sample *sample)
{
    const struct tp_walked_frame *walked = unwinder->walker.frames.items;
    size_t walked_count = unwinder->walker.frames.count;
    size_t kernel_count = TP_MIN(sample->kernel_pcs, sample->pcs.count);
    size_t kept = kernel_count;

    if (kernel_count + walked_count <= sample->pcs.count)
        return;
    TP_RESERVE(&unwinder->pcs, kernel_count + walked_count);
    unwinder->pcs.count = kernel_count + walked_count;
    for (size_t i = 0; i < kernel_count; i++)
        unwinder->pcs.items[i] = sample->pcs.items[i];
    unwinder->pcs.items[kernel_count] = walked[0].pc;
    for (size_t i = 1; i < walked_count; i++)
        unwinder->pcs.items[kernel_count + i] = listed_pc(walked[i], sample->adjusted);

    while (kept < sample->pcs.count && sample->pcs.items[kept] == unwinder->pcs.items[kept])
        kept++;
    sample->kernel_pcs = (uint32_t)kernel_count;
    sample->pcs = (struct tp_numbers){unwinder->pcs.items, unwinder->pcs.count};
    sample->frames = refit(&unwinder->frames, sample->frames, kept, sample->pcs.count);
    sample->codes = refit(&unwinder->codes, sample->codes, kept, sample->pcs.count);
}

/* Returns a copy of a list with `item` at `index`. A list shorter than `index` is returned as
 * is. */
static struct tp_numbers insert(struct tp_buffer *room, struct tp_numbers list, size_t index,
                                uint64_t item)
{
    if (list.count < index)
        return list;
    room->size = 0;
    tp_append(room, list.items, index * sizeof item);
    tp_append(room, &item, sizeof item);
    tp_append(room, list.items + index, (list.count - index) * sizeof item);
    return (struct tp_numbers){(const uint64_t *)room->bytes, list.count + 1};
}

/* Older versions of clang describe a frame record one instruction after it is in place. */
static bool next_rule_saves_link(struct unwinder *unwinder, uint64_t pc)
{
    const struct tp_rule *rule = tp_find_process_code(&unwinder->code, pc + sizeof(uint32_t)).rule;

    for (size_t i = 0; rule != NULL && i < rule->saved_count; i++)
        if (rule->saved[i].number == TP_ARM64_LR)
            return true;
    return false;
}

/* The kernel finds return addresses only in frame records, so its chain lacks the caller of a
 * function that has none. That caller is in the link register wherever the function's rule needs
 * no stack, which a walk with an empty copy tells. */
static void restore_leaf_caller(struct unwinder *unwinder, struct tp_raw_sample *sample,
                                struct tp_registers *registers)
{
    const uint64_t any_stack_address = (uint64_t)1 << 40;
    struct tp_walker *walker = &unwinder->walker;
    size_t index = (size_t)sample->kernel_pcs + 1;

    tp_set_register(registers, walker->machine->pc, sample->pcs.items[index - 1]);
    if (!tp_register_is_known(registers, walker->machine->stack_pointer))
        tp_set_register(registers, walker->machine->stack_pointer, any_stack_address);
    tp_walk_stack(walker, registers, NULL, 0);
    if (walker->frames.count == 1) {
        if (unwinder->code.missing.count > 0)
            count_missing(unwinder);
        return;
    }

    uint64_t caller = listed_pc(walker->frames.items[1], sample->adjusted);

    /* The chain may have the caller already. But a recursion repeats a return address too, so an
     * equal address alone does not prove that. */
    if (index < sample->pcs.count && sample->pcs.items[index] == caller &&
        next_rule_saves_link(unwinder, walker->frames.items[0].pc))
        return;
    sample->pcs = insert(&unwinder->pcs_with_caller, sample->pcs, index, caller);
    sample->frames = insert(&unwinder->frames, sample->frames, index, 0);
    sample->codes = insert(&unwinder->codes, sample->codes, index, 0);
}

static void walk_copied_stack(struct unwinder *unwinder, struct tp_raw_sample *sample,
                              const struct tp_registers *registers)
{
    struct tp_walker *walker = &unwinder->walker;
    struct earlier_walk *earlier = &unwinder->earlier_walks[(uint32_t)sample->tid % EARLIER_WALKS];
    uint64_t code_version = tp_code_version(&unwinder->code);
    tp_walked_frames frames = earlier->frames;

    if (earlier->machine != walker->machine || earlier->code_version != code_version)
        frames.count = 0;

    enum tp_walk_end end = tp_walk_stack_again(
        walker, &frames, registers, sample->stack_bytes.items, sample->stack_bytes.count);

    if (sample->pcs.count <= (size_t)sample->kernel_pcs + walker->frames.count)
        count_ending(unwinder, end, sample->stack_bytes.count);
    take_walked_frames(unwinder, sample);

    /* The two lists trade places, so that neither is copied. */
    *earlier = (struct earlier_walk){walker->machine, code_version, walker->frames};
    walker->frames = frames;
}

/* Returns why the sample cannot be unwound, or NULL. */
static const struct tp_cause *unwind(struct unwinder *unwinder, struct tp_raw_sample *sample)
{
    const struct tp_machine *machine = tp_machine_for(unwinder->arch, sample->register_mask);
    struct tp_walker *walker = &unwinder->walker;
    struct tp_registers registers;

    if (sample->registers.count == 0)
        return &no_registers;
    if (machine == NULL)
        return &unsupported;
    tp_load_registers(&registers, machine, sample->register_mask, sample->registers.items,
                      sample->registers.count);
    walker->machine = machine;
    tp_select_process(&unwinder->code, sample->pid, unwinder->stream, machine);
    if (sample->stack_bytes.count == 0 && sample->pcs.count > sample->kernel_pcs) {
        restore_leaf_caller(unwinder, sample, &registers);
        return NULL;
    }
    if (!tp_register_is_known(&registers, machine->pc) ||
        !tp_register_is_known(&registers, machine->stack_pointer))
        return sample->stack_bytes.count > 0 ? &no_registers : NULL;

    if (sample->register_abi == TP_RAW_SAMPLE_ABI32) {
        walker->frames.count = 0;
        TP_PUSH(&walker->frames, (struct tp_walked_frame){.pc = registers.values[machine->pc]});
        take_walked_frames(unwinder, sample);
        return &unsupported;
    }
    walk_copied_stack(unwinder, sample, &registers);
    return NULL;
}

static bool has_link_register(const struct unwinder *unwinder, const struct tp_batch *batch,
                              size_t row)
{
    uint64_t mask = tp_number_at(batch, TP_COLUMN_RAW_SAMPLE_REGISTER_MASK, row);

    return (mask >> TP_ARM64_LR & 1) != 0 && tp_machine_for(unwinder->arch, mask) == &tp_arm64 &&
           tp_number_at(batch, TP_COLUMN_RAW_SAMPLE_REGISTER_ABI, row) != TP_RAW_SAMPLE_ABI32;
}

/* The kernel copies no stack while its top page is not yet in memory. Such a sample still has its
 * user pc to give, if it was taken in the kernel. */
static bool needs_unwinding(const struct unwinder *unwinder, const struct tp_batch *batch,
                            size_t row)
{
    if (tp_list_size_at(batch, TP_COLUMN_RAW_SAMPLE_STACK_BYTES, row) > 0)
        return true;
    if (tp_list_size_at(batch, TP_COLUMN_RAW_SAMPLE_REGISTERS, row) == 0)
        return false;
    return tp_list_size_at(batch, TP_COLUMN_RAW_SAMPLE_PCS, row) <=
               tp_number_at(batch, TP_COLUMN_RAW_SAMPLE_KERNEL_PCS, row) ||
           has_link_register(unwinder, batch, row);
}

static bool put_unwound(struct unwinder *unwinder, const struct tp_batch *batch, size_t row,
                        struct tp_error *err)
{
    struct tp_raw_sample sample = tp_raw_sample_at(batch, row);
    const struct tp_cause *obstacle = unwind(unwinder, &sample);

    if (obstacle != NULL)
        tp_lose(&unwinder->stream->losses, obstacle, 1);
    sample.register_abi = TP_RAW_SAMPLE_NONE;
    sample.register_mask = 0;
    sample.registers.count = 0;
    sample.stack_bytes.count = 0;
    tp_put_raw_sample(unwinder->stream->out, &sample);
    return tp_carry(TP_KIND_RAW_SAMPLE, batch, row, err);
}

/* Returns false if the sample must wait for its process's jitdump. */
static bool reach_sample(struct unwinder *unwinder, const struct tp_batch *batch, size_t row)
{
    int32_t pid = (int32_t)tp_number_at(batch, TP_COLUMN_RAW_SAMPLE_PID, row);
    int64_t ts = (int64_t)tp_number_at(batch, TP_COLUMN_RAW_SAMPLE_TS, row);
    struct tp_jit_process *process = tp_jit_process(&unwinder->pacer.processes, pid);

    unwinder->code.generated = process;
    unwinder->latest_sample = ts;
    return tp_pace_sample(&unwinder->pacer, process, ts);
}

static bool unwind_rows(struct unwinder *unwinder, const struct tp_batch *batch, size_t *row,
                        struct tp_error *err)
{
    size_t first = *row;

    unwinder->arch = tp_fact(unwinder->stream, "arch");
    while (first < batch->count && !needs_unwinding(unwinder, batch, first))
        first++;
    if (*row == 0 && first == batch->count) {
        *row = first;
        return tp_forward(batch, err);
    }

    /* A batch has room for only a few dozen stack copies, and every later stage pays by the batch.
     */
    unwinder->stream->delays_flush = !unwinder->pacer.processes.may_be_live;
    for (; *row < batch->count; ++*row) {
        bool is_needed = needs_unwinding(unwinder, batch, *row);

        if (is_needed && !reach_sample(unwinder, batch, *row))
            break;
        if (!(is_needed ? put_unwound(unwinder, batch, *row, err)
                        : tp_forward_row(batch, *row, err)))
            return false;
    }
    return true;
}

static bool handle_rows(void *state, const struct tp_batch *batch, size_t *row,
                        struct tp_error *err)
{
    struct unwinder *unwinder = state;

    if (batch->schema->kind == TP_KIND_RAW_SAMPLE)
        return unwind_rows(unwinder, batch, row, err);

    /* Within one flush, a mapping would go ahead of the earlier samples that have its time. */
    if ((int64_t)tp_number_at(batch, 0, *row) <= unwinder->latest_sample)
        tp_writer_flush(unwinder->stream->out);
    for (; *row < batch->count; ++*row) {
        if (batch->schema->kind == TP_KIND_MMAP) {
            struct tp_mmap mmap = tp_mmap_at(batch, *row);

            tp_jit_note_mmap(&unwinder->pacer.processes, &mmap);
        } else {
            struct tp_process_change change = tp_process_change_at(batch, *row);

            tp_jit_note_process_change(&unwinder->pacer.processes, &change);
        }
    }
    tp_spaces_apply(&unwinder->code.spaces, batch);
    if (tp_spaces_sweep(&unwinder->code.spaces))
        unwinder->code.mappings.count = 0;
    return tp_forward(batch, err);
}

static bool on_rows(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct unwinder *unwinder = state;

    if (batch->schema->kind == TP_KIND_RAW_SAMPLE)
        unwinder->samples += batch->count;
    return tp_pace_rows(&unwinder->pacer, batch, err);
}

static bool open_stream(void *state, struct tp_stream *stream, struct tp_error *err)
{
    struct unwinder *unwinder = state;
    struct tp_unwinding *unwinding = stream->context;

    unwinder->stream = stream;
    unwinder->jit_options = (struct tp_jit_options){.jitdumps = unwinding->jitdumps,
                                                    .symfs = unwinding->cache.finder.given.symfs,
                                                    .for_unwinding = true};
    unwinder->code.cache = &unwinding->cache;
    unwinder->walker.find_code = tp_find_process_code;
    unwinder->walker.context = &unwinder->code;
    unwinder->code.book = &unwinder->pacer.processes.book;
    unwinder->pacer.handle_rows = handle_rows;
    unwinder->pacer.state = unwinder;
    return tp_jit_processes_init(&unwinder->pacer.processes, stream, &unwinder->jit_options, err);
}

static int by_most_stacks(const void *left, const void *right)
{
    const struct missing_count *a = left;
    const struct missing_count *b = right;

    if (a->stacks != b->stacks || a->stacks == 0)
        return TP_COMPARE(b->stacks, a->stacks);
    return strcmp(a->path, b->path);
}

static bool end_stream(void *state, struct tp_error *err)
{
    static const struct tp_cause *const causes[] = {
        &missing_binary, &past_copy, &unsupported, &no_registers, &no_stack, &no_rule, &bad_rule};
    struct unwinder *unwinder = state;
    struct tp_listing paths = {0};

    if (!tp_pacer_drain(&unwinder->pacer, err))
        return false;
    TP_SORT(&unwinder->missing, by_most_stacks);
    for (size_t i = 0; i < unwinder->missing.count && unwinder->missing.items[i].stacks > 0; i++)
        tp_list_name(&paths, unwinder->missing.items[i].path);
    tp_lose_because(&unwinder->stream->losses, &missing_binary, unwinder->stacks_with_missing, "%s",
                    tp_end_listing(&paths));
    tp_buffer_deinit(&paths.text);
    for (size_t i = 0; i < TP_COUNT_OF(causes); i++)
        tp_loss_out_of(&unwinder->stream->losses, causes[i], unwinder->samples);
    return true;
}

struct tp_stage tp_unwind_stage(struct tp_unwinding *unwinding)
{
    return (struct tp_stage){
        .context = unwinding,
        .state_size = sizeof(struct unwinder),
        .open = open_stream,
        .handlers =
            {
                [TP_KIND_MMAP] = on_rows,
                [TP_KIND_PROCESS_CHANGE] = on_rows,
                [TP_KIND_RAW_SAMPLE] = on_rows,
            },
        .end = end_stream,
        .close = close_stream,
    };
}
