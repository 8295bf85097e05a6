#include "filters/intern/code_pool.h"

#include "binary/identity.h"

static struct tp_pooled *entry_of(struct tp_code_pool *pool, const uint64_t *key, size_t size)
{
    uint32_t number = tp_intern(&pool->keys, key, size);

    TP_EXTEND(&pool->entries, number);
    return &pool->entries.items[number - 1];
}

static struct tp_pooled *entry_of_mapping(struct tp_code_pool *pool,
                                          const struct tp_mapping *mapping, bool has_changed)
{
    /* Kernel symbols are keyed by address, so kernel mappings at different addresses stay apart. So
     * do the vdsos of 32-bit and 64-bit processes. */
    bool is_kernel = mapping->type == TP_MAPPING_KERNEL || mapping->type == TP_MAPPING_MODULE;
    uint64_t place = is_kernel ? mapping->start : mapping->start > UINT32_MAX;

    const uint64_t key[] = {
        (uintptr_t)mapping->name,
        (uintptr_t)mapping->build_id,
        mapping->type,
        place,
        mapping->end - mapping->start,
        mapping->exact_offset,
        mapping->start_offset,
        mapping->load_bias,
        mapping->device,
        mapping->inode,
        mapping->generation,
        mapping->id_from_header,
        mapping->contested,
        has_changed,
    };

    return entry_of(pool, key, sizeof key);
}

/* The time of a mapping matters only for whether the file was written after it. So a file that fits
 * one mapping fits the later ones, and a build need not look at it for each of its processes. */
uint32_t *tp_pooled_mapping(struct tp_code_pool *pool, const struct tp_mapping *mapping,
                            const struct tp_stream *stream)
{
    struct tp_pooled *unchanged = entry_of_mapping(pool, mapping, false);

    if (mapping->mapped_by == 0 ||
        (unchanged->unchanged_since != 0 && mapping->mapped_by >= unchanged->unchanged_since))
        return &unchanged->id;
    if (tp_identify(mapping, stream).has_changed)
        return &entry_of_mapping(pool, mapping, true)->id;
    unchanged->unchanged_since = mapping->mapped_by;
    return &unchanged->id;
}

uint32_t *tp_pooled_jit_frame(struct tp_code_pool *pool, const struct tp_frame *frame,
                              const char *mapping_name)
{
    const uint64_t key[] = {(uintptr_t)frame->name, (uintptr_t)frame->tier,
                            (uintptr_t)frame->file, frame->line,
                            frame->mapping,         (uintptr_t)mapping_name};

    return &entry_of(pool, key, sizeof key)->id;
}

void tp_code_pool_deinit(struct tp_code_pool *pool)
{
    tp_interner_deinit(&pool->keys);
    free(pool->entries.items);
}
