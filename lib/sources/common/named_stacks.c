#include "sources/common/named_stacks.h"

struct tp_written_frame {
    uint64_t pc;
    uint32_t row;
    bool in_kernel;
};

const char *tp_stack_string(struct tp_named_stacks *stacks, const char *text)
{
    return tp_intern_string(&stacks->strings, text);
}

uint32_t tp_add_named_mapping(struct tp_named_stacks *stacks, struct tp_named_mapping mapping)
{
    return tp_intern(&stacks->mappings, &mapping, sizeof mapping);
}

uint32_t tp_add_named_frame(struct tp_named_stacks *stacks, struct tp_named_frame frame)
{
    return tp_intern(&stacks->frames, &frame, sizeof frame);
}

uint32_t tp_add_named_stack(struct tp_named_stacks *stacks, const uint32_t *frames, size_t depth)
{
    return tp_intern(&stacks->stacks, frames, depth * sizeof *frames);
}

static struct tp_mapping mapping_row(const struct tp_named_mapping *mapping, int32_t pid)
{
    return (struct tp_mapping){.name = mapping->name,
                               .type = mapping->in_kernel ? TP_MAPPING_KERNEL : TP_MAPPING_USER,
                               .pid = mapping->in_kernel ? 0 : pid,
                               .build_id = mapping->build_id,
                               .start = mapping->start,
                               .end = mapping->end,
                               .exact_offset = mapping->exact_offset,
                               .start_offset = mapping->start_offset,
                               .load_bias = mapping->load_bias};
}

static struct tp_written_frame write_frame(struct tp_named_stacks *stacks, uint32_t id,
                                           uint32_t process, struct tp_writer *out)
{
    const struct tp_named_frame *frame = tp_interned(&stacks->frames, id);
    struct tp_mapping mapping = {.name = ""};
    struct tp_frame row = {.name = frame->name,
                           .rel_pc = frame->rel_pc,
                           .file = frame->file,
                           .line = frame->line,
                           .type = frame->type};

    if (frame->mapping != 0) {
        mapping = mapping_row(tp_interned(&stacks->mappings, (uint32_t)frame->mapping),
                              tp_track_at(stacks->threads, process)->id);
        row.mapping = tp_intern_mapping(out, &mapping);
    }
    if (stacks->rename != NULL)
        stacks->rename(stacks->context, &row, &mapping, process);
    return (struct tp_written_frame){
        .pc = frame->rel_pc + mapping.start - mapping.exact_offset - mapping.load_bias,
        .row = tp_intern_frame(out, &row),
        .in_kernel = row.type == TP_FRAME_KERNEL,
    };
}

void tp_set_sample_frames(struct tp_named_stacks *stacks, const uint32_t *frames, size_t depth,
                          uint32_t process, struct tp_raw_sample *sample, struct tp_writer *out)
{
    TP_RESERVE(&stacks->pcs, depth);
    TP_RESERVE(&stacks->frame_rows, depth);
    for (size_t i = 0; i < depth; i++) {
        uint32_t number = tp_map_number(&stacks->written_indexes, tp_pair(process, frames[i]));

        if (number > stacks->written.count)
            TP_PUSH(&stacks->written, write_frame(stacks, frames[i], process, out));

        const struct tp_written_frame *frame = &stacks->written.items[number - 1];

        stacks->pcs.items[i] = frame->pc;
        stacks->frame_rows.items[i] = frame->row;
        sample->kernel_pcs += frame->in_kernel && sample->kernel_pcs == i;
    }
    sample->pcs = (struct tp_numbers){stacks->pcs.items, depth};
    sample->frames = (struct tp_numbers){stacks->frame_rows.items, depth};
}

void tp_set_sample_stack(struct tp_named_stacks *stacks, uint32_t stack, uint32_t process,
                         struct tp_raw_sample *sample, struct tp_writer *out)
{
    size_t depth = stacks->stacks.keys.items[stack - 1].size / sizeof(uint32_t);

    tp_set_sample_frames(stacks, tp_interned(&stacks->stacks, stack), depth, process, sample, out);
}

void tp_named_stacks_deinit(struct tp_named_stacks *stacks)
{
    tp_interner_deinit(&stacks->strings);
    tp_interner_deinit(&stacks->mappings);
    tp_interner_deinit(&stacks->frames);
    tp_interner_deinit(&stacks->stacks);
    tp_map_deinit(&stacks->written_indexes);
    free(stacks->written.items);
    free(stacks->pcs.items);
    free(stacks->frame_rows.items);
}
