#include "filters/jit/code.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/mapping_name.h"

enum { UNKNOWN_BACKING, ANONYMOUS_BACKING, FIRST_FILE_BACKING };

/* A value of `doubts` is the low bits of the time when the doubt ends, in units of about 1 ms. */
enum { DOUBT_SHIFT = 20 };
#define ENDLESS_DOUBT UINT32_MAX

static const struct tp_cause unreadable = {
    .name = "jit_unreadable_file",
    .severity = TP_WARNING,
    .message = "{#JIT log} could not be read, so {its|their} code may have no names: {detail}.",
};

static const struct tp_cause unknown_move = {
    .name = "jit_unknown_move",
    .severity = TP_NOTE,
    .message = "{#move} of JIT code {was|were} ignored, because that code was never loaded.",
};

struct tp_code_step tp_plan_step(struct tp_code_book *book, struct tp_code_change change)
{
    struct tp_code_step step = {.ts = change.ts,
                                .start = change.start,
                                .size = change.size,
                                .old_start = change.old_start,
                                .pid = change.pid};

    if (change.action == TP_CODE_CHANGE_MOVE)
        return step;
    tp_name_code(&book->names, &change, book->show_tiers);

    struct tp_jit_code code = {.create_ts = change.ts,
                               .pid = change.pid,
                               .tid = change.tid,
                               .start = change.start,
                               .size = change.size,
                               .name = change.name,
                               .tier = change.tier,
                               .file = change.file,
                               .line = change.line,
                               .line_offsets = change.line_offsets,
                               .lines = change.lines};

    if (book->keep_code)
        code.machine_code = change.machine_code;
    step.code =
        book->for_unwinding ? book->newest_code + 1 : tp_define_jit_code(book->stream->out, &code);
    book->newest_code = step.code;
    TP_PUSH(&book->entries,
            (struct tp_code_entry){.code = step.code,
                                   .name = (uint32_t)XXH3_64bits(code.name, strlen(code.name))});
    return step;
}

static int compare_with_entry(const void *code, const void *entry)
{
    return TP_COMPARE(*(const uint32_t *)code, ((const struct tp_code_entry *)entry)->code);
}

struct tp_code_entry *tp_code_entry_of(const struct tp_code_book *book, uint32_t code)
{
    size_t age = book->newest_code - code;

    /* Most code is newer than the last release, so its age usually gives its index. */
    if (age < book->entries.count &&
        book->entries.items[book->entries.count - 1 - age].code == code)
        return &book->entries.items[book->entries.count - 1 - age];
    return bsearch(&code, book->entries.items, book->entries.count, sizeof *book->entries.items,
                   compare_with_entry);
}

static uint32_t doubt_after(const struct tp_code_step *step)
{
    if (step->margin == INT64_MAX)
        return ENDLESS_DOUBT;

    uint32_t doubt = (uint32_t)(((uint64_t)step->ts + (uint64_t)step->margin) >> DOUBT_SHIFT);

    return doubt == 0 || doubt == ENDLESS_DOUBT ? 1 : doubt;
}

bool tp_is_in_doubt(uint32_t doubt, int64_t ts)
{
    uint32_t time_left = doubt - (uint32_t)((uint64_t)ts >> DOUBT_SHIFT);

    return doubt == ENDLESS_DOUBT || (doubt != 0 && time_left <= INT32_MAX);
}

/* With an inexact clock, the evicted code may still be running until the step's margin has passed.
 * This marks its addresses as uncertain until then. */
static void cast_doubt(struct tp_code_book *book, struct tp_code_space *space,
                       const struct tp_code_step *step, struct tp_interval placed)
{
    for (uint64_t address = placed.start; address < placed.end;) {
        struct tp_interval old = tp_forest_span(&book->forest, &space->code, address);

        if (old.value != 0 && !tp_same_name(book, (uint32_t)old.value, (uint32_t)placed.value))
            tp_forest_paint(&book->forest, &space->doubts, old.start, old.end, doubt_after(step));
        address = old.end;
    }
}

/* Gives a range to the code in its `value`, or to none, and evicts whole what was there. */
static void place_code(struct tp_code_book *book, struct tp_code_space *space, int64_t ts,
                       struct tp_interval placed)
{
    for (uint64_t address = placed.start; address < placed.end;) {
        struct tp_interval old = tp_forest_span(&book->forest, &space->code, address);

        if (old.value != 0) {
            if (!book->for_unwinding)
                tp_put_jit_deletion(book->stream->out, &(struct tp_jit_deletion){
                                                           .ts = ts, .code = (uint32_t)old.value});
            if (old.start < placed.start || old.end > placed.end)
                tp_forest_paint(&book->forest, &space->code, old.start, old.end, 0);
        }
        address = old.end;
    }
    tp_forest_paint(&book->forest, &space->code, placed.start, placed.end, (uint32_t)placed.value);
}

void tp_take_step(struct tp_code_book *book, struct tp_code_space *space,
                  const struct tp_code_step *step)
{
    uint64_t size = step->size;
    uint32_t code = step->code;

    if (code == 0) {
        struct tp_interval old = tp_forest_span(&book->forest, &space->code, step->old_start);

        if (old.value == 0) {
            tp_lose(book->losses, &unknown_move, 1);
            return;
        }
        code = (uint32_t)old.value;
        size = old.end - old.start;
        tp_forest_paint(&book->forest, &space->code, old.start, old.end, 0);
        if (!book->for_unwinding)
            tp_put_jit_move(
                book->stream->out,
                &(struct tp_jit_move){.ts = book->now, .code = code, .start = step->start});
    }

    struct tp_interval placed = {step->start, tp_end_of(step->start, size), code};

    if (step->margin != 0)
        cast_doubt(book, space, step, placed);
    place_code(book, space, step->ts, placed);
}

void tp_evict_superseded(struct tp_code_book *book, struct tp_code_space *space)
{
    struct tp_interval listed = {0};

    while (listed.end < UINT64_MAX) {
        listed = tp_forest_span(&book->forest, &space->untimed, listed.end);
        if ((listed.value & TP_CONTESTED) == 0)
            continue;
        for (uint64_t address = listed.start; address < listed.end;) {
            struct tp_interval old = tp_forest_span(&book->forest, &space->code, address);

            if (old.value != 0 &&
                !tp_same_name(book, (uint32_t)old.value, (uint32_t)listed.value - TP_CONTESTED))
                place_code(book, space, book->now, (struct tp_interval){old.start, old.end, 0});
            address = old.end;
        }
    }
}

void tp_note_needed_file(const struct tp_code_book *book, const char *path)
{
    if (!book->for_unwinding)
        tp_put_fact(book->stream->out, &(struct tp_fact){.key = "needed_file", .value = path});
}

void tp_count_unreadable(const struct tp_code_book *book, const char *path, const char *cause)
{
    tp_lose_because(book->losses, &unreadable, 1, "%s: %s", path, cause);
}

void tp_add_cache(struct tp_code_book *book, struct tp_code_space *space, struct tp_jit_cache cache)
{
    uint64_t end = cache.end;

    if (book->for_unwinding)
        return;
    cache.ts = book->now;
    for (; cache.start < end; cache.start = cache.end) {
        struct tp_interval run = tp_forest_span(&book->forest, &space->caches, cache.start);

        cache.end = TP_MIN(run.end, end);
        if (run.value == 0) {
            tp_forest_paint(&book->forest, &space->caches, cache.start, cache.end, 1);
            tp_put_jit_cache(book->stream->out, &cache);
        }
    }
}

void tp_cache_anonymous_code(struct tp_code_book *book, struct tp_code_space *space, int32_t pid,
                             const char *name)
{
    struct tp_interval run = {0};

    space->cache_name = name;
    while (run.end < UINT64_MAX) {
        run = tp_forest_span(&book->forest, &space->memory, run.end);
        if (run.value == TP_MEMORY_ANONYMOUS_CODE)
            tp_add_cache(book, space,
                         (struct tp_jit_cache){
                             .pid = pid, .name = name, .start = run.start, .end = run.end});
    }
}

static enum tp_memory memory_of(const struct tp_mmap *mmap)
{
    if (tp_maps_a_file(mmap) || mmap->type == TP_MMAP_JIT)
        return TP_MEMORY_FILE;
    return mmap->executable ? TP_MEMORY_ANONYMOUS_CODE : TP_MEMORY_UNKNOWN;
}

/* Returns a number for what backs a mapping. For a file, it is a hash of the path and of the
 * address of offset 0, so it is the same for each piece that the kernel reports after an
 * mprotect(). */
static uint32_t backing_of(const struct tp_mmap *mmap)
{
    if (!tp_maps_a_file(mmap))
        return ANONYMOUS_BACKING;

    uint32_t hash = (uint32_t)XXH3_64bits_withSeed(mmap->name, tp_mapped_path_size(mmap->name),
                                                   mmap->start - mmap->exact_offset);

    return TP_MAX(hash, FIRST_FILE_BACKING);
}

/* Returns the next range from `address` on where `mmap` puts a file in place of something else that
 * was known to be there. It is zeroed if there is none. */
static struct tp_interval next_replaced(const struct tp_code_book *book,
                                        const struct tp_code_space *space,
                                        const struct tp_mmap *mmap, uint64_t address)
{
    uint32_t backing = backing_of(mmap);

    while (backing != ANONYMOUS_BACKING && address < mmap->end) {
        struct tp_interval run = tp_forest_span(&book->forest, &space->backings, address);

        if (run.value != UNKNOWN_BACKING && run.value != backing)
            return (struct tp_interval){.start = address, .end = TP_MIN(run.end, mmap->end)};
        address = run.end;
    }
    return (struct tp_interval){0};
}

bool tp_replaces_memory(const struct tp_code_book *book, const struct tp_code_space *space,
                        const struct tp_mmap *mmap)
{
    return next_replaced(book, space, mmap, mmap->start).end != 0;
}

void tp_evict_replaced(struct tp_code_book *book, struct tp_code_space *space,
                       const struct tp_mmap *mmap)
{
    struct tp_interval replaced = next_replaced(book, space, mmap, mmap->start);

    for (; replaced.end != 0; replaced = next_replaced(book, space, mmap, replaced.end))
        place_code(book, space, mmap->ts, replaced);
}

enum tp_memory tp_note_mapping(struct tp_code_book *book, struct tp_code_space *space,
                               const struct tp_mmap *mmap, bool is_image)
{
    enum tp_memory memory = is_image ? TP_MEMORY_IMAGE : memory_of(mmap);

    tp_forest_paint(&book->forest, &space->memory, mmap->start, mmap->end, memory);
    tp_forest_paint(&book->forest, &space->backings, mmap->start, mmap->end, backing_of(mmap));
    if (memory == TP_MEMORY_ANONYMOUS_CODE && space->cache_name != NULL)
        tp_add_cache(book, space,
                     (struct tp_jit_cache){.pid = mmap->pid,
                                           .name = space->cache_name,
                                           .start = mmap->start,
                                           .end = mmap->end});
    return memory;
}

void tp_restart_space(struct tp_code_book *book, struct tp_code_space *space,
                      struct tp_code_space *parent)
{
    struct tp_code_space empty = {0};

    if (parent == NULL)
        parent = &empty;
    tp_forest_copy(&book->forest, &space->code, &parent->code);
    tp_forest_copy(&book->forest, &space->untimed, &parent->untimed);
    tp_forest_copy(&book->forest, &space->doubts, &parent->doubts);
    tp_forest_copy(&book->forest, &space->caches, &parent->caches);
    tp_forest_copy(&book->forest, &space->memory, &parent->memory);
    tp_forest_copy(&book->forest, &space->backings, &parent->backings);
    space->cache_name = parent->cache_name;
}

void tp_code_book_deinit(struct tp_code_book *book)
{
    free(book->entries.items);
    tp_interner_deinit(&book->eh_frames);
    tp_interner_deinit(&book->unwindings);
    tp_forest_deinit(&book->forest);
    tp_jit_names_deinit(&book->names);
}
