#include "sinks/autofdo/stage.h"

#include "sinks/autofdo/branch_stacks.h"

struct gathering {
    struct tp_fdo_export *export;
    struct tp_stream *stream;
    struct tp_fdo_counts counts;
    struct tp_fdo_branch_stacks branch_stacks;
    TP_VEC(uint64_t) runs; /* by ETM block */
};

/* ETM ranges */

static uint64_t address_of(const struct gathering *gathering, const struct tp_etm_block *block)
{
    return gathering->export->format == TP_FDO_BOLT ? block->link_address : block->file_offset;
}

/* A module's sections are not mapped as its file has them, and a kernel has code outside its
 * mapping, so the address comes from a block that starts at the target, if there is one. As in
 * simpleperf's text, an indirect branch leads to 0. */
static uint64_t target_of(const struct gathering *gathering, const struct tp_map *starts,
                          const struct tp_etm_block *block)
{
    const struct tp_stream *stream = gathering->stream;
    const struct tp_mapping *mapping = tp_mapping_of(stream, block->mapping);

    if (block->indirect)
        return 0;

    uint64_t there = tp_map_get(starts, tp_pair(block->mapping, (uint32_t)block->target));

    if (there != 0 && tp_etm_block_of(stream, (uint32_t)there)->start == block->target)
        return address_of(gathering, tp_etm_block_of(stream, (uint32_t)there));
    if (block->target < mapping->start || block->target >= mapping->end)
        return 0;
    return address_of(gathering, block) + (block->target - block->start);
}

static void add_block(struct gathering *gathering, const struct tp_map *starts, uint32_t id)
{
    const struct tp_etm_block *block = tp_etm_block_of(gathering->stream, id);
    const struct tp_mapping *mapping = tp_mapping_of(gathering->stream, block->mapping);
    uint64_t count = gathering->runs.items[id];

    if (count == 0 || block->mapping == 0 ||
        !tp_fdo_selects(gathering->export, mapping->name, mapping->build_id))
        return;

    uint32_t binary = tp_fdo_binary_named(&gathering->counts, mapping->name, mapping->build_id);
    uint64_t last = address_of(gathering, block) + (block->last - block->start);
    struct tp_fdo_key range = {binary, TP_FDO_RANGES, address_of(gathering, block), last};
    struct tp_fdo_key branch = {binary, TP_FDO_BRANCHES, last, target_of(gathering, starts, block)};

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

    gathering->export = stream->context;
    gathering->stream = stream;
    gathering->branch_stacks.export = gathering->export;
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

    gathering->export->saw_flow = true;
    TP_EXTEND(&gathering->runs, (size_t)gathering->stream->defined[TP_KIND_ETM_BLOCK] + 1);
    for (size_t row = 0; row < batch->count; row++) {
        struct tp_numbers blocks = tp_etm_element_at(batch, row).blocks;

        for (size_t i = 0; i < blocks.count; i++)
            gathering->runs.items[blocks.items[i]]++;
    }
    return true;
}

static bool on_summary(void *state, const struct tp_batch *batch, struct tp_error *err TP_UNUSED)
{
    struct gathering *gathering = state;

    for (size_t row = 0; row < batch->count; row++) {
        struct tp_etm_summary summary = tp_etm_summary_at(batch, row);

        if (summary.ranges == 0 && summary.gaps > 0 &&
            tp_fdo_selects(gathering->export, summary.binary, ""))
            tp_intern_string(&gathering->export->missing, summary.binary);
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

static bool on_other(void *state, const struct tp_batch *batch, struct tp_error *err)
{
    struct gathering *gathering = state;

    gathering->export->saw_stacks |= batch->schema->kind == TP_KIND_CALLSITE;
    return batch->schema->kind != TP_KIND_ETM_DATA ||
           tp_fail(err, "its trace is not decoded yet; pipe the stream through etm-decode");
}

static bool end_stream(void *state, struct tp_error *err TP_UNUSED)
{
    struct gathering *gathering = state;

    add_blocks(gathering);
    tp_fdo_merge(&gathering->export->counts, &gathering->counts);
    return true;
}

struct tp_stage tp_fdo_stage(struct tp_fdo_export *export)
{
    return (struct tp_stage){
        .context = export,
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
}
