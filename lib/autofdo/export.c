#include "autofdo/export.h"

#include "autofdo/branch_stacks.h"
#include "base/text.h"
#include "symbols/binary.h"

enum { NAMED_BINARIES = 6 };

struct tp_fdo_export tp_fdo;

struct gathering {
    struct tp_stream *stream;
    struct tp_fdo_counts counts;
    struct tp_fdo_branch_stacks branch_stacks;
    TP_VEC(uint64_t) runs; /* by ETM block */
};

bool tp_fdo_selects(const char *path, const char *build_id)
{
    if (tp_fdo.pattern == NULL || regexec(&tp_fdo.regex, path, 0, NULL, 0) == 0 ||
        (tp_is_build_id(build_id) && tp_build_id_matches(build_id, tp_fdo.pattern)))
        return true;
    tp_intern_string(&tp_fdo.unselected, path);
    return false;
}

void tp_fdo_miss(const char *path)
{
    tp_intern_string(&tp_fdo.missing, path);
}

/* ETM ranges */

static uint64_t address_of(const struct tp_etm_block *block)
{
    return tp_fdo.format == TP_FDO_BOLT ? block->link_address : block->file_offset;
}

/* A module's sections are not mapped as its file has them, and a kernel has code outside its
 * mapping, so a block that starts at the target knows best. As in simpleperf's text, an indirect
 * branch leads to 0. */
static uint64_t target_of(const struct tp_stream *stream, const struct tp_map *starts,
                          const struct tp_etm_block *block)
{
    const struct tp_mapping *mapping = tp_mapping_of(stream, block->mapping);

    if (block->indirect)
        return 0;

    uint64_t there = tp_map_get(starts, tp_pair(block->mapping, (uint32_t)block->target));

    if (there != 0 && tp_etm_block_of(stream, (uint32_t)there)->start == block->target)
        return address_of(tp_etm_block_of(stream, (uint32_t)there));
    if (block->target < mapping->start || block->target >= mapping->end)
        return 0;
    return address_of(block) + (block->target - block->start);
}

static void add_block(struct gathering *gathering, const struct tp_map *starts, uint32_t id)
{
    const struct tp_etm_block *block = tp_etm_block_of(gathering->stream, id);
    const struct tp_mapping *mapping = tp_mapping_of(gathering->stream, block->mapping);
    uint64_t count = gathering->runs.items[id];

    if (count == 0 || block->mapping == 0 || !tp_fdo_selects(mapping->name, mapping->build_id))
        return;

    uint32_t binary = tp_fdo_binary_named(&gathering->counts, mapping->name, mapping->build_id);
    uint64_t last = address_of(block) + (block->last - block->start);
    struct tp_fdo_key range = {binary, TP_FDO_RANGES, address_of(block), last};
    struct tp_fdo_key branch = {binary, TP_FDO_BRANCHES, last,
                                target_of(gathering->stream, starts, block)};

    tp_fdo_add(&gathering->counts, (struct tp_fdo_entry){range, .count = count});
    if (block->taken)
        tp_fdo_add(&gathering->counts, (struct tp_fdo_entry){branch, .count = count});
}

static void add_blocks(struct gathering *gathering)
{
    struct tp_map starts = {0};

    for (uint32_t id = 1; id < gathering->runs.count; id++) {
        const struct tp_etm_block *block = tp_etm_block_of(gathering->stream, id);

        tp_map_set(&starts, tp_pair(block->mapping, (uint32_t)block->start), id);
    }
    for (uint32_t id = 1; id < gathering->runs.count; id++)
        add_block(gathering, &starts, id);
    tp_map_deinit(&starts);
}

/* The stage */

static bool open_stream(void *state, struct tp_stream *stream, struct tp_error *err TP_UNUSED)
{
    struct gathering *gathering = state;

    gathering->stream = stream;
    gathering->branch_stacks.stream = stream;
    gathering->branch_stacks.counts = &gathering->counts;
    return true;
}

static void close_stream(void *state)
{
    struct gathering *gathering = state;

    tp_fdo_branch_stacks_deinit(&gathering->branch_stacks);
    tp_fdo_counts_deinit(&gathering->counts);
    free(gathering->runs.items);
}

static bool on_elements(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct gathering *gathering = state;

    tp_fdo.saw_flow = true;
    TP_EXTEND(&gathering->runs, (size_t)gathering->stream->defined[TP_KIND_ETM_BLOCK] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_numbers blocks = tp_etm_element_at(batch, row).blocks;

        for (size_t i = 0; i < blocks.count; i++)
            gathering->runs.items[blocks.items[i]]++;
    }
    return true;
}

static bool on_summary(void *state TP_UNUSED, const struct tp_batch *batch,
                       struct tp_error *err TP_UNUSED)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_summary summary = tp_etm_summary_at(batch, row);

        if (summary.ranges == 0 && summary.gaps > 0 && tp_fdo_selects(summary.binary, ""))
            tp_fdo_miss(summary.binary);
    }
    return true;
}

static bool on_memory(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    tp_spaces_apply(&((struct gathering *)state)->branch_stacks.spaces, batch);
    return true;
}

static bool on_samples(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_raw_sample sample = tp_raw_sample_at(batch, row);

        tp_fdo_add_sample(&((struct gathering *)state)->branch_stacks, &sample);
    }
    return true;
}

static bool on_other(void *state TP_UNUSED, const struct tp_batch *batch, struct tp_error *err)
{
    tp_fdo.saw_stacks |= batch->schema->kind == TP_KIND_CALLSITE;
    return batch->schema->kind != TP_KIND_ETM_DATA ||
           tp_fail(err, "its trace is not decoded yet; pipe the stream through etm-decode");
}

static bool end_stream(void *state, struct tp_error *err TP_UNUSED)
{
    struct gathering *gathering = state;

    add_blocks(gathering);
    tp_fdo_merge(&tp_fdo.counts, &gathering->counts);
    return true;
}

const struct tp_stage tp_fdo_stage = {
    .state_size = sizeof(struct gathering),
    .keeps = TP_KINDS(MAPPING) | TP_KINDS(ETM_BLOCK),
    .open = open_stream,
    .handlers =
        {
            [TP_KIND_ETM_ELEMENT] = on_elements,
            [TP_KIND_ETM_SUMMARY] = on_summary,
            [TP_KIND_MMAP] = on_memory,
            [TP_KIND_PROCESS_CHANGE] = on_memory,
            [TP_KIND_RAW_SAMPLE] = on_samples,
            [TP_KIND_ETM_DATA] = on_other,
            [TP_KIND_CALLSITE] = on_other,
        },
    .end = end_stream,
    .close = close_stream,
};

/* The outcome */

static void append_listed(struct tp_buffer *text, size_t index, const char *path)
{
    if (index < NAMED_BINARIES)
        tp_append_format(text, "%s%s", index > 0 ? ", " : "", path);
    else if (index == NAMED_BINARIES)
        tp_append_string(text, " and more");
}

static const char *list_paths(struct tp_buffer *text, const struct tp_interner *paths)
{
    for (uint32_t id = 1; id <= paths->keys.count; id++)
        append_listed(text, id - 1, tp_interned(paths, id));
    return tp_buffer_string(text);
}

/* Builds at one path are told apart by their ids. */
static const char *list_binaries(struct tp_buffer *text, const struct tp_fdo_counts *counts)
{
    const struct tp_fdo_binary *binaries = counts->binaries.items;
    size_t count = counts->binaries.count;

    for (size_t i = 0; i < count; i++) {
        bool shares_path = (i > 0 && tp_equal(binaries[i - 1].path, binaries[i].path)) ||
                           (i + 1 < count && tp_equal(binaries[i + 1].path, binaries[i].path));

        append_listed(text, i, binaries[i].path);
        if (shares_path && i < NAMED_BINARIES)
            tp_append_format(text, " with build id %s", binaries[i].build_id);
    }
    return tp_buffer_string(text);
}

static void explain_emptiness(struct tp_buffer *text, struct tp_error *err)
{
    if (tp_fdo.missing.keys.count > 0)
        tp_error_set(err,
                     "the profile is empty, because the code of %s was not found; give it with "
                     "--symfs DIR or --vmlinux FILE",
                     list_paths(text, &tp_fdo.missing));
    else if (tp_fdo.unselected.keys.count > 0)
        tp_error_set(err, "the profile is empty, because --binary '%s' matches none of %s",
                     tp_fdo.pattern, list_paths(text, &tp_fdo.unselected));
    else if (tp_fdo.saw_flow)
        tp_error_set(err, "the profile is empty, because nothing that was recorded ran in a "
                          "mapped binary");
    else if (tp_fdo.saw_stacks)
        tp_error_set(err, "the profile is empty, because the input has only call stacks; give the "
                          "output of etm-decode or perf-tokenize, without frame-intern");
    else
        tp_error_set(err, "the profile is empty, because the input has neither ETM trace nor "
                          "branch stacks; record with -e cs_etm// or with -b");
}

bool tp_fdo_conclude(bool one_binary, struct tp_error *err)
{
    struct tp_fdo_counts *counts = &tp_fdo.counts;
    struct tp_buffer text = {0};

    tp_fdo_finish(counts);

    bool is_empty = counts->binaries.count == 0;
    bool is_crowded = one_binary && counts->binaries.count > 1;

    if (is_empty)
        explain_emptiness(&text, err);
    if (is_crowded)
        tp_error_set(err,
                     "a profile holds one binary, and %zu ran; choose one with --binary REGEX, or "
                     "write them all with -o FOLDER/: %s",
                     counts->binaries.count, list_binaries(&text, counts));
    tp_buffer_deinit(&text);
    return !is_empty && !is_crowded;
}

void tp_fdo_release(void)
{
    if (tp_fdo.pattern != NULL)
        regfree(&tp_fdo.regex);
    tp_fdo_counts_deinit(&tp_fdo.counts);
    tp_interner_deinit(&tp_fdo.unselected);
    tp_interner_deinit(&tp_fdo.missing);
}
