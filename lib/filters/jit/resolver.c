#include "filters/jit/resolver.h"

#include "filters/jit/binding.h"
#include "filters/jit/pacer.h"
#include "model/shared_callers.h"
#include "model/spaces.h"
#include "stream/tails.h"

enum { CACHED_LOOKUPS = 1024, BYTES_FOR_A_LOOKUP = 64 };

static const struct tp_cause early_sample = {
    .name = "jit_early_frame",
    .severity = TP_NOTE,
    .message = "{#frame} {was|were} named after JIT code that was logged just after the sample.",
};

static const struct tp_cause rough_time = {
    .name = "jit_uncertain_time",
    .severity = TP_WARNING,
    .message = "{#frame} {has|have} no function name: JIT code reused the address, and the jitdump "
               "is on another clock. Record with `perf record -k mono`, or with no -k if the dump "
               "counts processor ticks.",
};

static const struct tp_cause contested = {
    .name = "jit_map_overlap",
    .severity = TP_WARNING,
    .message = "{#frame} {has|have} no function name: the perf map gives {its|their} address to "
               "several functions. Record a jitdump, which has times, as node --perf-prof does.",
};

/* The answer for a run of addresses. */
struct lookup {
    uint64_t start;
    uint64_t end;
    uint64_t generation; /* 0 if it holds for one sample only */
    int32_t pid;
    uint32_t code;
};

/* What is kept of a resolved sample, so that later ones in its batch can share its callers'
 * codes. */
struct resolved_stack {
    uint64_t generation;
    size_t lasting_depth; /* how many outer frames keep their answers for the generation */
    size_t plain_depth;   /* how many outer frames are not in JIT code */
};

struct resolver {
    struct tp_pacer pacer;
    struct tp_stream *stream;
    bool has_jit;     /* some process may have JIT code */
    bool is_resolved; /* an earlier stage has defined the code */
    uint64_t frame_count;
    struct lookup latest_miss; /* often most of a binary, so it answers for many pcs in a row */
    struct lookup lookups[CACHED_LOOKUPS];

    /* For the samples in hand. All but the first have an item for each; see stream/tails.h. */
    TP_VEC(uint64_t) own_codes;
    TP_VEC(uint64_t) own_lengths;
    TP_VEC(uint64_t) shared_lengths;
    TP_VEC(uint64_t) distances;
    TP_VEC(struct resolved_stack) stacks;
};

static void pass_time(struct resolver *resolver, int64_t ts)
{
    resolver->pacer.processes.book.now = TP_MAX(resolver->pacer.processes.book.now, ts);
}

static uint64_t generation_of(const struct tp_code_space *space)
{
    return TP_MAX(TP_MAX(space->code.generation, space->untimed.generation),
                  space->memory.generation);
}

/* Returns a tree's value at `address`, and narrows the lookup to where that is the same. */
static uint32_t probe(const struct resolver *resolver, const struct tp_tree *tree, uint64_t address,
                      struct lookup *lookup)
{
    struct tp_interval run = tp_forest_span(&resolver->pacer.processes.book.forest, tree, address);

    lookup->start = TP_MAX(lookup->start, run.start);
    lookup->end = TP_MIN(lookup->end, run.end);
    return (uint32_t)run.value;
}

static uint32_t find_code(struct resolver *resolver, struct tp_jit_process *process,
                          uint64_t address, struct lookup *lookup)
{
    uint32_t code = probe(resolver, &process->space.code, address, lookup);
    uint32_t doubt = probe(resolver, &process->space.doubts, address, lookup);

    if (tp_is_in_doubt(doubt, process->latest_sample)) {
        lookup->generation = 0;
        tp_lose(&resolver->stream->losses, &rough_time, 1);
        return 0;
    }
    if (code != 0)
        return code;

    enum tp_memory memory = probe(resolver, &process->space.memory, address, lookup);

    if (memory == TP_MEMORY_FILE)
        return 0;
    for (size_t i = 0; i < process->feeds.count; i++) {
        lookup->generation = 0; /* what is about to be loaded depends on the time */
        code = tp_feed_upcoming(process->feeds.items[i], process->latest_sample, address);
        if (code != 0) {
            tp_lose(&resolver->stream->losses, &early_sample, 1);
            return code;
        }
    }
    tp_jit_consult_maps(&resolver->pacer.processes, process, memory);
    code = probe(resolver, &process->space.untimed, address, lookup);
    if (code < TP_CONTESTED)
        return code;
    lookup->generation = 0; /* so that each frame is counted */
    tp_lose(&resolver->stream->losses, &contested, 1);
    return 0;
}

static bool answers(const struct lookup *lookup, int32_t pid, uint64_t generation, uint64_t address)
{
    return address - lookup->start < lookup->end - lookup->start &&
           lookup->generation == generation && lookup->pid == pid;
}

static const struct lookup *look_up(struct resolver *resolver, struct tp_jit_process *process,
                                    uint64_t generation, uint64_t address)
{
    if (answers(&resolver->latest_miss, process->pid, generation, address))
        return &resolver->latest_miss;

    struct lookup *lookup =
        &resolver->lookups[tp_hash_u64(address / BYTES_FOR_A_LOOKUP) % CACHED_LOOKUPS];

    if (!answers(lookup, process->pid, generation, address)) {
        *lookup = (struct lookup){.end = UINT64_MAX, .generation = generation, .pid = process->pid};
        lookup->code = find_code(resolver, process, address, lookup);
    }
    if (lookup->code == 0)
        resolver->latest_miss = *lookup;
    return lookup;
}

/* Returns the callers whose codes are those of an earlier sample in hand. Those start at row
 * `first`, and the result counts its row from there. */
static struct tp_tail resolved_callers(const struct resolver *resolver,
                                       const struct tp_batch *batch, size_t first, size_t row,
                                       uint64_t generation)
{
    struct tp_tail callers = tp_shared_callers(batch, row);

    if (callers.length == 0 || callers.row < first)
        return (struct tp_tail){.row = row - first};

    const struct resolved_stack *earlier = &resolver->stacks.items[callers.row - first];
    size_t lasting = earlier->generation == generation ? earlier->lasting_depth : 0;

    return (struct tp_tail){callers.row - first, TP_MIN(callers.length, lasting)};
}

/* Writes a code for each pc that is not among the shared `callers`. */
static struct resolved_stack find_codes(struct resolver *resolver, struct tp_jit_process *process,
                                        uint64_t generation, const struct tp_raw_sample *sample,
                                        struct tp_tail callers, uint64_t *codes)
{
    struct resolved_stack stack = {generation, callers.length, 0};

    if (callers.length > 0)
        stack.plain_depth = TP_MIN(callers.length, resolver->stacks.items[callers.row].plain_depth);
    for (size_t depth = callers.length; depth < sample->pcs.count; depth++) {
        size_t i = sample->pcs.count - 1 - depth;
        bool lasts = true;

        codes[i] = 0;
        if (i >= sample->kernel_pcs) {
            const struct lookup *lookup =
                look_up(resolver, process, generation, tp_address_of_pc(sample, i));

            codes[i] = lookup->code;
            lasts = lookup->generation != 0;
        }
        stack.lasting_depth += lasts && stack.lasting_depth == depth;
        stack.plain_depth += codes[i] == 0 && stack.plain_depth == depth;
    }
    return stack;
}

static void add_codes(struct resolver *resolver, struct tp_jit_process *process,
                      const struct tp_batch *batch, size_t first, size_t row)
{
    struct tp_raw_sample sample = tp_raw_sample_at(batch, row);
    uint64_t generation = generation_of(&process->space) + 1;
    struct tp_tail callers = resolved_callers(resolver, batch, first, row, generation);
    size_t own_length = sample.pcs.count - callers.length;
    size_t index = row - first;

    TP_RESERVE(&resolver->own_codes, resolver->own_codes.count + sample.pcs.count);

    uint64_t *codes = resolver->own_codes.items + resolver->own_codes.count;
    struct resolved_stack stack =
        find_codes(resolver, process, generation, &sample, callers, codes);

    /* A stack with no JIT code gets an empty list, which has no tail for a later one to share. */
    if (stack.plain_depth == sample.pcs.count) {
        own_length = callers.length = 0;
    } else if (callers.length > 0 && resolver->own_lengths.items[callers.row] == 0) {
        memset(codes + own_length, 0, callers.length * sizeof *codes);
        own_length = sample.pcs.count;
        callers.length = 0;
    }
    resolver->own_codes.count += own_length;
    resolver->own_lengths.items[index] = own_length;
    resolver->shared_lengths.items[index] = callers.length;
    resolver->distances.items[index] = index - callers.row;
    resolver->stacks.items[index] = stack;
}

/* Moves *row on, and stops at a sample that must wait. */
static bool resolve_samples(struct resolver *resolver, const struct tp_batch *batch, size_t *row,
                            struct tp_error *err)
{
    size_t first = *row;
    struct tp_jit_process *process = NULL;

    resolver->own_codes.count = 0;
    TP_RESERVE(&resolver->own_codes, 1);
    TP_RESERVE(&resolver->own_lengths, batch->count);
    TP_RESERVE(&resolver->shared_lengths, batch->count);
    TP_RESERVE(&resolver->distances, batch->count);
    TP_RESERVE(&resolver->stacks, batch->count);
    for (; *row < batch->count; ++*row) {
        struct tp_raw_sample sample = tp_raw_sample_at(batch, *row);

        if (process == NULL || process->pid != sample.pid)
            process = tp_jit_process(&resolver->pacer.processes, sample.pid);
        pass_time(resolver, sample.ts);
        if (!tp_pace_sample(&resolver->pacer, process, sample.ts))
            break;
        add_codes(resolver, process, batch, first, *row);
    }

    struct tp_tails codes = {.own_lengths = resolver->own_lengths.items,
                             .shared_lengths = resolver->shared_lengths.items,
                             .distances = resolver->distances.items,
                             .own_items = resolver->own_codes.items,
                             .own_count = resolver->own_codes.count,
                             .rows = *row - first};
    return tp_forward_with_lists(batch, first, TP_COLUMN_RAW_SAMPLE_CODES, &codes, err);
}

static void apply_code_change(struct resolver *resolver, struct tp_code_change change)
{
    struct tp_code_book *book = &resolver->pacer.processes.book;
    struct tp_code_step step = tp_plan_step(book, change);

    tp_take_step(book, &tp_jit_process(&resolver->pacer.processes, change.pid)->space, &step);
    resolver->has_jit = true;
}

static bool apply_state(struct resolver *resolver, const struct tp_batch *batch, size_t row,
                        struct tp_error *err)
{
    struct tp_jit_processes *processes = &resolver->pacer.processes;
    enum tp_kind kind = batch->schema->kind;

    pass_time(resolver, (int64_t)tp_number_at(batch, 0, row)); /* state starts with its time */
    if (kind == TP_KIND_CODE_CHANGE) {
        apply_code_change(resolver, tp_code_change_at(batch, row));
        return true;
    }
    if (kind == TP_KIND_JIT_CACHE) {
        struct tp_jit_cache cache = tp_jit_cache_at(batch, row);

        tp_add_cache(&processes->book, &tp_jit_process(processes, cache.pid)->space, cache);
        return true;
    }
    if (kind == TP_KIND_MMAP) {
        struct tp_mmap mmap = tp_mmap_at(batch, row);

        resolver->has_jit |= tp_jit_note_mmap(processes, &mmap);
    } else {
        struct tp_process_change change = tp_process_change_at(batch, row);

        tp_jit_note_process_change(processes, &change);
    }
    return tp_forward_row(batch, row, err);
}

static bool handle_rows(void *state, const struct tp_batch *batch, size_t *row,
                        struct tp_error *err)
{
    struct resolver *resolver = state;

    if (batch->schema->kind == TP_KIND_RAW_SAMPLE)
        return resolve_samples(resolver, batch, row, err);
    for (; *row < batch->count; ++*row) {
        if (!apply_state(resolver, batch, *row, err))
            return false;
    }
    return true;
}

static bool on_rows(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct resolver *resolver = state;
    bool is_samples = batch->schema->kind == TP_KIND_RAW_SAMPLE;

    if (is_samples)
        resolver->frame_count += tp_number_at(batch, TP_COLUMN_RAW_SAMPLE_PCS, batch->count) -
                                 tp_number_at(batch, TP_COLUMN_RAW_SAMPLE_PCS, 0);
    if (resolver->is_resolved || (is_samples && !resolver->has_jit))
        return tp_forward(batch, err);
    return tp_pace_rows(&resolver->pacer, batch, err);
}

static bool on_code(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct resolver *resolver = state;
    bool has_own_code = resolver->stream->out->tables[TP_KIND_JIT_CODE].defined > 0;

    if (!resolver->is_resolved && (has_own_code || resolver->pacer.backlog.oldest != NULL))
        return tp_fail(err, "the stream has already been through jit-resolve; leave it out");
    resolver->is_resolved = true;
    return tp_forward(batch, err);
}

static bool open_stream(void *state, struct tp_stream *stream, struct tp_error *err)
{
    const struct tp_jit_options *options = stream->context;
    struct resolver *resolver = state;

    resolver->stream = stream;
    resolver->pacer.handle_rows = handle_rows;
    resolver->pacer.state = resolver;
    resolver->has_jit = options->jitdumps.count > 0 || options->perf_maps.count > 0;
    return tp_jit_processes_init(&resolver->pacer.processes, stream, options, err);
}

static bool end_stream(void *state, struct tp_error *err)
{
    struct resolver *resolver = state;

    if (resolver->is_resolved)
        return true;
    if (!tp_pacer_drain(&resolver->pacer, err))
        return false;
    resolver->pacer.processes.round++;
    pass_time(resolver, 0); /* for a stream that had no rows */
    tp_jit_processes_finish(&resolver->pacer.processes);
    tp_loss_out_of(&resolver->stream->losses, &early_sample, resolver->frame_count);
    tp_loss_out_of(&resolver->stream->losses, &rough_time, resolver->frame_count);
    tp_loss_out_of(&resolver->stream->losses, &contested, resolver->frame_count);
    return true;
}

static void close_stream(void *state)
{
    struct resolver *resolver = state;

    tp_pacer_deinit(&resolver->pacer);
    free(resolver->own_codes.items);
    free(resolver->own_lengths.items);
    free(resolver->shared_lengths.items);
    free(resolver->distances.items);
    free(resolver->stacks.items);
}

struct tp_stage tp_jit_stage(struct tp_jit_options *options)
{
    return (struct tp_stage){
        .context = options,
        .state_size = sizeof(struct resolver),
        .open = open_stream,
        .handlers =
            {
                [TP_KIND_JIT_CODE] = on_code,
                [TP_KIND_JIT_CACHE] = on_rows,
                [TP_KIND_CODE_CHANGE] = on_rows,
                [TP_KIND_PROCESS_CHANGE] = on_rows,
                [TP_KIND_MMAP] = on_rows,
                [TP_KIND_RAW_SAMPLE] = on_rows,
            },
        .end = end_stream,
        .close = close_stream,
    };
}
