#include "filters/merge/common.h"

#include "binary/identity.h"
#include "model/weights.h"

static const struct tp_cause dropped_columns = {
    .name = "merge_dropped_columns",
    .severity = TP_WARNING,
    .message = "{#row} lost the custom column {detail}, which a merge cannot keep.",
};

bool tp_refuse_unmergeable(const struct tp_batch *batch, struct tp_error *err)
{
    /* Symbols name addresses in one recording, and would be applied to the other inputs too. */
    if (batch->schema->kind == TP_KIND_SYMBOL)
        return tp_fail(err, "its frames are not named yet, and merging would lose the symbols "
                            "that it holds; pipe the stream through frame-intern and "
                            "frame-symbolize");
    return tp_refuse_unresolved(NULL, batch, err);
}

void tp_count_dropped_columns(const struct tp_batch *batch, bool only_references)
{
    const struct tp_schema *schema = batch->schema;

    for (size_t column = schema->known_count; column < schema->column_count; column++) {
        const struct tp_column_type *type = &schema->columns[column];

        if (!only_references || type->base == TP_TYPE_REF) {
            tp_lose_because(&batch->stream->losses, &dropped_columns, batch->count, "%s.%s",
                            schema->name, type->name);
            return;
        }
    }
}

struct tp_placed_frame tp_without_randomisation(const struct tp_stream *stream,
                                                struct tp_frame frame)
{
    struct tp_mapping mapping = *tp_mapping_of(stream, frame.mapping);
    uint64_t size = mapping.end - mapping.start;
    bool is_kernel = mapping.type == TP_MAPPING_KERNEL || mapping.type == TP_MAPPING_MODULE;

    /* The kernel's rel_pc is a run-time address. A frame with no name yet keeps that address,
     * since kallsyms needs it. */
    if (is_kernel && frame.name[0] != '\0' &&
        frame.rel_pc >= mapping.exact_offset + mapping.load_bias) {
        frame.rel_pc -= mapping.exact_offset + mapping.load_bias;
        mapping.exact_offset = mapping.load_bias = 0;
        size = mapping.type == TP_MAPPING_KERNEL ? 0 : size; /* it can reach to the top of memory */
    }
    tp_settle_identity(&mapping, stream);
    mapping.id = 0;
    mapping.pid = 0;
    mapping.start = mapping.exact_offset + mapping.load_bias; /* so that an address is its rel_pc */
    mapping.end = mapping.start + size;
    return (struct tp_placed_frame){frame, mapping, frame.mapping != 0};
}
