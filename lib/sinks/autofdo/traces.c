#include "sinks/autofdo/traces.h"

#include "base/platform.h"

/* A block with its addresses as the output gives them. Zeroed is outside the profile. */
struct place {
    const struct tp_etm_block *block;
    uint32_t binary;
    uint64_t first;
    uint64_t last;
};

/* What is known of a mapping's code. */
struct tp_fdo_code {
    bool has_blocks;
    bool is_irregular; /* some block lies outside it, or is shifted unlike another */
    uint64_t shift;    /* from a block's start to its address in the output */
    bool is_selected;
    uint32_t binary;
};

void tp_fdo_add_element(struct tp_fdo_traces *traces, const struct tp_etm_element *element)
{
    if (traces->export->format == TP_FDO_BOLT) {
        tp_fdo_flow_follow(&traces->flow, traces->stream, element);
        return;
    }
    tp_prefer_huge_pages(16 * TP_MIB);
    TP_EXTEND(&traces->runs, (size_t)traces->stream->defined[TP_KIND_ETM_BLOCK] + 1);

    uint64_t *runs = traces->runs.items;
    struct tp_numbers blocks = element->blocks;

    for (size_t i = 0; i < blocks.count; i++)
        runs[blocks.items[i]]++;
}

static uint64_t address_of(const struct tp_fdo_traces *traces, const struct tp_etm_block *block)
{
    return traces->export->format == TP_FDO_BOLT ? block->link_address : block->file_offset;
}

static inline struct place place_of(struct tp_fdo_traces *traces, uint32_t id)
{
    const struct tp_etm_block *block = tp_etm_block_of(traces->stream, id);
    struct tp_fdo_code *code = &traces->code.items[block->mapping];

    if (!code->is_selected)
        return (struct place){0};
    return (struct place){
        .block = block,
        .binary = code->binary,
        .first = address_of(traces, block),
        .last = address_of(traces, block) + (block->last - block->start),
    };
}

static bool are_in_one_binary(struct place a, struct place b)
{
    return a.block != NULL && b.block != NULL && a.binary == b.binary;
}

/* Where the code alone says that a block's branch leads, or 0. A module's sections are not mapped
 * as its file has them, and a kernel has code outside its mapping, so the address comes from a
 * block that starts at the target, if there is one. */
static uint64_t direct_target_of(const struct tp_fdo_traces *traces,
                                 const struct tp_etm_block *block)
{
    const struct tp_stream *stream = traces->stream;
    const struct tp_mapping *mapping = tp_mapping_of(stream, block->mapping);

    if (block->indirect)
        return 0;

    uint64_t there = tp_map_get(&traces->starts, tp_pair(block->mapping, (uint32_t)block->target));

    if (there != 0 && tp_etm_block_of(stream, (uint32_t)there)->start == block->target)
        return address_of(traces, tp_etm_block_of(stream, (uint32_t)there));
    if (block->target < mapping->start || block->target >= mapping->end)
        return 0;
    return address_of(traces, block) + (block->target - block->start);
}

static void add(struct tp_fdo_traces *traces, struct tp_fdo_key key, uint64_t count)
{
    tp_fdo_add(traces->counts, (struct tp_fdo_entry){key, .count = count});
}

static void add_block(struct tp_fdo_traces *traces, struct place place, uint64_t count)
{
    if (place.block == NULL)
        return;

    uint64_t target = direct_target_of(traces, place.block);

    add(traces, (struct tp_fdo_key){place.binary, TP_FDO_RANGES, place.first, place.last}, count);
    if (place.block->taken)
        add(traces, (struct tp_fdo_key){place.binary, TP_FDO_BRANCHES, place.last, target}, count);
}

/* A jump between two binaries leaves one and enters the other. */
static void add_jump(struct tp_fdo_traces *traces, struct tp_fdo_jump jump)
{
    struct place from = place_of(traces, jump.from);
    struct place to = place_of(traces, jump.to);
    bool stays = are_in_one_binary(from, to);

    if (from.block != NULL) {
        uint64_t target = stays ? to.first : 0;

        if (jump.to == 0)
            target = direct_target_of(traces, from.block);
        add(traces, (struct tp_fdo_key){from.binary, TP_FDO_BRANCHES, from.last, target},
            jump.count);
    }
    if (to.block != NULL && !stays)
        add(traces, (struct tp_fdo_key){to.binary, TP_FDO_BRANCHES, 0, to.first}, jump.count);
}

/* A jump from another binary may be a return. BOLT treats it as one only after a call. */
static void add_stretch(struct tp_fdo_traces *traces, struct tp_fdo_stretch stretch)
{
    struct tp_fdo_jump jump = traces->flow.jumps.items[stretch.jump];
    struct place origin = place_of(traces, jump.from);
    struct place first = place_of(traces, jump.to);
    struct place last = place_of(traces, stretch.last);

    if (!are_in_one_binary(first, last) || first.first > last.last)
        return;

    bool resumes = !are_in_one_binary(origin, first) || origin.block->branch == TP_ETM_BLOCK_RETURN;
    enum tp_fdo_table table = resumes ? TP_FDO_RESUMED_RANGES : TP_FDO_RANGES;

    add(traces, (struct tp_fdo_key){first.binary, table, first.first, last.last}, stretch.count);
}

/* Only the blocks of irregular mappings are indexed. In the others, which are nearly all, a branch
 * target's address follows from the branch's own. */
static void examine_mappings(struct tp_fdo_traces *traces)
{
    const struct tp_stream *stream = traces->stream;

    for (uint32_t id = 1; id <= stream->defined[TP_KIND_ETM_BLOCK]; id++) {
        const struct tp_etm_block *block = tp_etm_block_of(stream, id);
        const struct tp_mapping *mapping = tp_mapping_of(stream, block->mapping);
        struct tp_fdo_code *code = &traces->code.items[block->mapping];
        uint64_t shift = address_of(traces, block) - block->start;

        code->is_irregular |= block->start < mapping->start || block->start >= mapping->end ||
                              (code->has_blocks && shift != code->shift);
        if (!code->has_blocks && block->mapping != 0)
            code->is_selected = tp_fdo_selects(traces->export, mapping->name, mapping->build_id);
        if (!code->has_blocks && code->is_selected)
            code->binary = tp_fdo_binary_named(traces->counts, mapping->name, mapping->build_id);
        code->has_blocks = true;
        code->shift = shift;
    }
    for (uint32_t id = 1; id <= stream->defined[TP_KIND_ETM_BLOCK]; id++) {
        const struct tp_etm_block *block = tp_etm_block_of(stream, id);

        if (traces->code.items[block->mapping].is_irregular)
            tp_map_set(&traces->starts, tp_pair(block->mapping, (uint32_t)block->start), id);
    }
}

void tp_fdo_count_traces(struct tp_fdo_traces *traces)
{
    TP_EXTEND(&traces->code, (size_t)traces->stream->defined[TP_KIND_MAPPING] + 1);
    examine_mappings(traces);
    for (uint32_t id = 1; id < traces->runs.count; id++)
        if (traces->runs.items[id] > 0)
            add_block(traces, place_of(traces, id), traces->runs.items[id]);

    tp_fdo_flow_finish(&traces->flow);
    for (size_t i = 0; i < traces->flow.jumps.count; i++)
        add_jump(traces, traces->flow.jumps.items[i]);
    for (size_t i = 0; i < traces->flow.stretches.count; i++)
        add_stretch(traces, traces->flow.stretches.items[i]);
}

void tp_fdo_traces_deinit(struct tp_fdo_traces *traces)
{
    free(traces->runs.items);
    free(traces->code.items);
    tp_fdo_flow_deinit(&traces->flow);
    tp_map_deinit(&traces->starts);
}
