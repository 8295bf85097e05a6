#include "filters/intern/samples.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "model/mapping_name.h"
#include "model/shared_callers.h"
#include "stream/tails.h"

enum { CACHED_FRAMES = 16384, PREFETCH_DISTANCE = 4 };

static const struct tp_cause unknown_frame = {
    .name = "jit_unknown_frame",
    .severity = TP_NOTE,
    .message = "{#address|addresses} in a JIT cache {has|have} no function name: no code was "
               "logged there.",
};

/* What a sample says of one of its frames. */
struct pc {
    uint64_t address;
    uint32_t code;
    uint32_t given_frame;
};

struct cached_frame {
    struct pc pc;
    uint64_t generation; /* of the mappings and the JIT caches that it was looked up in */
    unsigned moves : 31;
    unsigned is_in_code : 1; /* so `generation` is that of the executable mappings alone */
    uint32_t frame;
    uint32_t parent; /* of its latest call site */
    uint32_t callsite;
};

struct tp_samples_memo {
    struct cached_frame frames[CACHED_FRAMES];
    TP_VEC(uint32_t) callsites; /* by row of the batch in hand */
};

static void add_cache(struct tp_samples *samples, struct tp_jit_cache cache)
{
    char *name = tp_format("[jit: %s]", cache.name);

    tp_spaces_map(&samples->caches.spaces, &(struct tp_mmap){.pid = cache.pid,
                                                             .name = name,
                                                             .type = TP_MMAP_JIT,
                                                             .start = cache.start,
                                                             .end = cache.end});
    free(name);
}

static void sweep(struct tp_written_spaces *written)
{
    if (tp_spaces_sweep(&written->spaces))
        written->mappings.count = 0;
}

void tp_samples_apply(struct tp_samples *samples, const struct tp_batch *batch)
{
    enum tp_kind kind = batch->schema->kind;

    if (kind == TP_KIND_MMAP || kind == TP_KIND_PROCESS_CHANGE)
        tp_spaces_apply(&samples->mappings.spaces, batch);
    if (kind == TP_KIND_PROCESS_CHANGE)
        tp_spaces_apply(&samples->caches.spaces, batch);
    for (size_t row = 0; kind == TP_KIND_JIT_CACHE && row < batch->count; row++)
        add_cache(samples, tp_jit_cache_at(batch, row));
    if (kind == TP_KIND_JIT_CODE || kind == TP_KIND_JIT_MOVE || kind == TP_KIND_JIT_RELEASE)
        tp_live_codes_apply(&samples->codes, batch);
    samples->moves += kind == TP_KIND_JIT_MOVE;
    sweep(&samples->mappings);
    sweep(&samples->caches);
}

static uint32_t write_mapping(struct tp_samples *samples, const struct tp_stream *stream,
                              const struct tp_mmap *mmap)
{
    struct tp_mapping mapping = tp_mapping_of_mmap(mmap);

    if (!samples->pools_code)
        return tp_intern_mapping(stream->out, &mapping);

    uint32_t *id = tp_pooled_mapping(&samples->pool, &mapping, stream);

    if (*id == 0)
        *id = tp_intern_mapping(stream->out, &mapping);
    return *id;
}

/* A row of the mappings or of the caches. Row 0 stands for none. */
struct place {
    struct tp_written_spaces *written;
    uint32_t row;
};

/* Puts a frame, whose `rel_pc` is so far its address, in its mapping. */
static void place_frame(struct tp_samples *samples, const struct tp_stream *stream,
                        struct tp_frame *frame, struct place place)
{
    if (place.row == 0)
        return;

    const struct tp_mmap *mmap = tp_spaces_row(&place.written->spaces, place.row);

    TP_EXTEND(&place.written->mappings, (size_t)place.row + 1);

    struct tp_written_mapping *known = &place.written->mappings.items[place.row];

    if (known->id == 0) {
        known->id = write_mapping(samples, stream, mmap);
        known->is_managed = tp_holds_managed_code(mmap->name);
    }
    frame->mapping = known->id;
    frame->rel_pc = tp_rel_pc(mmap, frame->rel_pc);
    if (mmap->type == TP_MMAP_JIT)
        frame->type = TP_FRAME_JIT;
    else if (known->is_managed)
        frame->type = TP_FRAME_MANAGED;
}

/* `given` is what the source knew of the frame. If it has no mapping, `place` supplies one. */
static uint32_t write_code_frame(struct tp_samples *samples, struct tp_stream *stream,
                                 const struct tp_frame *given, struct place place,
                                 const struct pc *pc)
{
    const struct tp_live_code *code = tp_live_code_of(&samples->codes, pc->code);
    struct tp_frame frame = {.name = code->name,
                             .mapping = given->mapping,
                             .rel_pc = given->rel_pc,
                             .code = tp_renumbered(stream, TP_KIND_JIT_CODE, pc->code),
                             .tier = code->tier,
                             .file = code->file,
                             .line = tp_code_line_at(code, pc->address)};
    const struct tp_frame unplaced = frame;
    const char *mapping_name =
        place.row != 0 ? tp_spaces_row(&place.written->spaces, place.row)->name : NULL;
    uint32_t id =
        samples->pools_code ? *tp_pooled_jit_frame(&samples->pool, &unplaced, mapping_name) : 0;

    if (id != 0)
        return id;
    place_frame(samples, stream, &frame, place);
    frame.type = TP_FRAME_JIT;
    if (!samples->pools_code)
        return tp_intern_frame(stream->out, &frame);

    /* The frame serves a whole line, so it has the address of the code's start. */
    if (pc->address - code->start <= frame.rel_pc)
        frame.rel_pc -= pc->address - code->start;
    id = tp_intern_frame(stream->out, &frame);
    *tp_pooled_jit_frame(&samples->pool, &unplaced, mapping_name) = id;
    return id;
}

static uint32_t write_missed_frame(struct tp_samples *samples, struct tp_stream *stream,
                                   struct tp_frame frame)
{
    char offset_name[sizeof "[+0xffffffffffffffff]"];
    const uint64_t place[] = {frame.mapping, frame.rel_pc};
    size_t earlier_misses = samples->misses.keys.count;

    if (tp_intern(&samples->misses, place, sizeof place) > earlier_misses)
        tp_lose(&stream->losses, &unknown_frame, 1);
    if (frame.name == NULL || frame.name[0] == '\0') {
        snprintf(offset_name, sizeof offset_name, "[+0x%" PRIx64 "]", frame.rel_pc);
        frame.name = offset_name;
    }
    frame.type = TP_FRAME_JIT;
    frame.code = 0;
    return tp_intern_frame(stream->out, &frame);
}

/* The address space that a pc is looked up in. */
struct space {
    int32_t pid; /* 0 for the kernel */
    bool is_kernel;
    struct tp_generations generations;
};

/* `mapping` is the row of the mappings at the pc, or 0. */
static uint32_t write_frame(struct tp_samples *samples, struct tp_stream *stream,
                            const struct space *space, uint32_t mapping, const struct pc *pc)
{
    uint32_t cache =
        tp_spaces_find(&samples->caches.spaces, space->pid, space->is_kernel, pc->address);
    struct tp_frame frame = {.type = space->is_kernel ? TP_FRAME_KERNEL : TP_FRAME_NATIVE};

    /* The end of a JIT cache is never recorded, so a file that is mapped there wins. */
    if (cache != 0 && mapping != 0 && pc->given_frame == 0 &&
        tp_maps_a_file(tp_spaces_row(&samples->mappings.spaces, mapping)))
        cache = 0;

    bool has_code = tp_live_code_of(&samples->codes, pc->code) != NULL;
    struct place place = {0};

    if (pc->given_frame != 0) {
        if (!has_code && cache == 0)
            return tp_renumbered(stream, TP_KIND_FRAME, pc->given_frame);
        frame = *tp_frame_of(stream, pc->given_frame);
        frame.mapping = tp_renumbered(stream, TP_KIND_MAPPING, frame.mapping);
    }
    if (frame.mapping == 0) {
        frame.rel_pc = pc->address;
        place = mapping != 0 ? (struct place){&samples->mappings, mapping}
                             : (struct place){&samples->caches, cache};
    }
    if (has_code)
        return write_code_frame(samples, stream, &frame, place, pc);
    place_frame(samples, stream, &frame, place);
    if (cache != 0)
        return write_missed_frame(samples, stream, frame);
    return tp_intern_frame(stream->out, &frame);
}

static struct space space_of(const struct tp_samples *samples, int32_t pid, bool is_kernel)
{
    struct tp_generations mappings =
        tp_spaces_generations(&samples->mappings.spaces, pid, is_kernel);
    uint64_t caches = tp_spaces_generations(&samples->caches.spaces, pid, is_kernel).memory;
    uint32_t rest = (uint32_t)(caches << 1 | is_kernel);

    return (struct space){
        pid,
        is_kernel,
        {tp_pair((uint32_t)mappings.memory, rest), tp_pair((uint32_t)mappings.code, rest)},
    };
}

static uint32_t item_or_zero(struct tp_numbers list, size_t index)
{
    return index < list.count ? (uint32_t)list.items[index] : 0;
}

static struct cached_frame *slot_of(const struct tp_samples *samples, const struct space *space,
                                    uint64_t address)
{
    return &samples->memo->frames[tp_hash_u64(address + space->generations.code) % CACHED_FRAMES];
}

static bool answers(const struct cached_frame *cached, const struct tp_samples *samples,
                    const struct space *space, struct pc pc)
{
    uint64_t generation = cached->is_in_code ? space->generations.code : space->generations.memory;

    return cached->pc.address == pc.address && cached->generation == generation &&
           cached->pc.code == pc.code && cached->pc.given_frame == pc.given_frame &&
           cached->moves == samples->moves && cached->frame != 0;
}

static struct cached_frame look_up(struct tp_samples *samples, struct tp_stream *stream,
                                   const struct space *space, struct pc pc)
{
    const struct tp_spaces *spaces = &samples->mappings.spaces;
    uint32_t mapping = tp_spaces_find(spaces, space->pid, space->is_kernel, pc.address);
    bool is_in_code = mapping != 0 && tp_spaces_row(spaces, mapping)->executable;

    return (struct cached_frame){
        .pc = pc,
        .generation = is_in_code ? space->generations.code : space->generations.memory,
        .moves = samples->moves,
        .is_in_code = is_in_code,
        .frame = write_frame(samples, stream, space, mapping, &pc),
    };
}

/* Returns the call site of `pc` below `parent`. */
static uint32_t descend(struct tp_samples *samples, struct tp_stacks *stacks,
                        const struct space *space, uint32_t parent, struct pc pc)
{
    struct cached_frame *cached = slot_of(samples, space, pc.address);

    if (!answers(cached, samples, space, pc))
        *cached = look_up(samples, stacks->stream, space, pc);
    if (cached->callsite == 0 || cached->parent != parent) {
        cached->parent = parent;
        cached->callsite = tp_stacks_child(stacks, parent, cached->frame);
    }
    return cached->callsite;
}

static size_t count_outer_zeros(struct tp_numbers ids, size_t most)
{
    size_t count = 0;

    while (count < most && ids.items[ids.count - 1 - count] == 0)
        count++;
    return count;
}

/* Returns for how many of `callers` a column of ids, such as `codes`, has the same in both rows. */
static TP_ALWAYS_INLINE size_t count_same_ids(const struct tp_batch *batch, size_t column,
                                              size_t row, struct tp_tail callers)
{
    struct tp_numbers own = tp_numbers_at(batch, column, row);
    struct tp_numbers earlier = tp_numbers_at(batch, column, callers.row);
    bool own_is_whole = own.count == tp_stack_depth_at(batch, row);
    bool earlier_is_whole = earlier.count == tp_stack_depth_at(batch, callers.row);

    if (own_is_whole && earlier_is_whole) {
        struct tp_tail tail = tp_tail_at(batch, column, row);

        if (tail.row == callers.row && tail.length >= callers.length)
            return callers.length;
        return tp_shared_tail(own.items + own.count, earlier.items + earlier.count, callers.length);
    }

    /* An empty list stands for zeros. */
    if (own_is_whole && earlier.count == 0)
        return count_outer_zeros(own, callers.length);
    if (earlier_is_whole && own.count == 0)
        return count_outer_zeros(earlier, callers.length);
    return own.count + earlier.count == 0 ? callers.length : 0;
}

/* No batch spans a change of mappings or a move of code, so within one, the same addresses with the
 * same ids have the same call site. */
static struct tp_tail interned_callers(const struct tp_batch *batch, size_t row)
{
    struct tp_tail callers = tp_shared_callers(batch, row);

    if (callers.length > 0) {
        callers.length = count_same_ids(batch, TP_COLUMN_RAW_SAMPLE_CODES, row, callers);
        callers.length = count_same_ids(batch, TP_COLUMN_RAW_SAMPLE_FRAMES, row, callers);
    }
    return callers;
}

static uint32_t callsite_of_callers(const struct tp_samples *samples,
                                    const struct tp_stacks *stacks, const struct tp_batch *batch,
                                    struct tp_tail callers)
{
    if (callers.length == 0)
        return 0;

    uint32_t callsite = samples->memo->callsites.items[callers.row];

    for (size_t depth = tp_stack_depth_at(batch, callers.row); depth > callers.length; depth--)
        callsite = stacks->callsites.nodes.items[callsite].parent;
    return callsite;
}

/* No batch spans a change of address spaces, so within one each is looked up once. */
struct spaces_in_hand {
    struct space kernel;
    struct space user; /* of the latest sample */
};

static const struct space *space_of_pc(const struct spaces_in_hand *spaces,
                                       const struct tp_raw_sample *sample, size_t index)
{
    return index < sample->kernel_pcs ? &spaces->kernel : &spaces->user;
}

/* A lookup spends most of its time on a cache miss for its slot, so slots are fetched ahead. This
 * assumes that the later sample is from the same process. */
static TP_ALWAYS_INLINE void prefetch_frames(const struct tp_samples *samples,
                                             const struct spaces_in_hand *spaces,
                                             const struct tp_batch *batch, size_t row)
{
    const struct tp_raw_sample sample = tp_raw_sample_at(batch, row);
    size_t shared = tp_tail_at(batch, TP_COLUMN_RAW_SAMPLE_PCS, row).length;

    for (size_t i = 0; i < sample.pcs.count - shared; i++) {
        const struct cached_frame *slot =
            slot_of(samples, space_of_pc(spaces, &sample, i), tp_address_of_pc(&sample, i));

        __builtin_prefetch(slot);
        __builtin_prefetch(&slot->callsite);
    }
}

static uint32_t callsite_of_row(struct tp_samples *samples, struct tp_stacks *stacks,
                                struct spaces_in_hand *spaces, const struct tp_batch *batch,
                                size_t row)
{
    struct tp_tail callers = interned_callers(batch, row);
    uint32_t callsite = callsite_of_callers(samples, stacks, batch, callers);
    const struct tp_raw_sample sample = tp_raw_sample_at(batch, row);

    if (sample.pid != spaces->user.pid)
        spaces->user = space_of(samples, sample.pid, false);
    for (size_t i = sample.pcs.count - callers.length; i-- > 0;) {
        struct pc pc = {.address = tp_address_of_pc(&sample, i),
                        .code = item_or_zero(sample.codes, i),
                        .given_frame = item_or_zero(sample.frames, i)};

        callsite = descend(samples, stacks, space_of_pc(spaces, &sample, i), callsite, pc);
    }
    return callsite;
}

static bool find_callsites(struct tp_samples *samples, struct tp_stacks *stacks,
                           const struct tp_batch *batch, struct tp_error *err)
{
    struct spaces_in_hand spaces = {space_of(samples, 0, true), space_of(samples, 0, false)};

    if (samples->memo == NULL)
        samples->memo = TP_NEW(struct tp_samples_memo);
    TP_RESERVE(&samples->memo->callsites, batch->count);
    for (size_t row = 0; row < batch->count; row++) {
        if (tp_stack_depth_at(batch, row) > TP_MAX_STACK_DEPTH)
            return tp_fail(err, "a sample has more frames than the limit of %d",
                           TP_MAX_STACK_DEPTH);
        if (row + PREFETCH_DISTANCE < batch->count)
            prefetch_frames(samples, &spaces, batch, row + PREFETCH_DISTANCE);
        samples->memo->callsites.items[row] = callsite_of_row(samples, stacks, &spaces, batch, row);
    }
    return true;
}

bool tp_samples_add(struct tp_samples *samples, struct tp_stacks *stacks,
                    struct tp_thread_states *states, const struct tp_batch *batch,
                    struct tp_error *err)
{
    if (!find_callsites(samples, stacks, batch, err))
        return false;
    for (size_t row = 0; row < batch->count; row++) {
        const struct tp_raw_sample raw = tp_raw_sample_at(batch, row);
        const struct tp_sample sample = {.ts = raw.ts,
                                         .weight = raw.weight,
                                         .thread_id = raw.thread_id,
                                         .event_id = raw.event_id,
                                         .callsite = samples->memo->callsites.items[row],
                                         .cpu = raw.cpu,
                                         .mode = (enum tp_sample_mode)raw.mode,
                                         .extra_count = raw.extra_count};

        tp_thread_states_note_sample(states, &sample);
        if (stacks->totals_only) {
            struct tp_total total = tp_sample_weight(&sample);

            tp_totals_add(&stacks->totals, &total);
            continue;
        }
        tp_put_sample(stacks->stream->out, &sample);
        if (!tp_carry(TP_KIND_SAMPLE, batch, row, err))
            return false;
    }
    return true;
}

static void written_spaces_deinit(struct tp_written_spaces *written)
{
    tp_spaces_deinit(&written->spaces);
    free(written->mappings.items);
}

void tp_samples_deinit(struct tp_samples *samples)
{
    written_spaces_deinit(&samples->mappings);
    written_spaces_deinit(&samples->caches);
    tp_live_codes_deinit(&samples->codes);
    tp_code_pool_deinit(&samples->pool);
    tp_interner_deinit(&samples->misses);
    if (samples->memo != NULL)
        free(samples->memo->callsites.items);
    free(samples->memo);
    *samples = (struct tp_samples){0};
}
