#include "sources/perf/mappings.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/sorter.h"
#include "base/text.h"
#include "binary/kallsyms.h"
#include "binary/places.h"
#include "model/mapping_name.h"
#include "sources/perf/reader.h"

enum {
    IDENTITY_SIZE = 24,
    PROT_WRITABLE = 2,
    PROT_EXECUTE = 4,
    PROT_ART_JIT = 0x4000, /* simpleperf's own */
    KSYMBOL_REMOVED = 1,
    JIT_LAYER_SHIFT = 48, /* above any user address */
};

static const struct tp_cause useless_kallsyms = {
    .name = "perf_useless_kallsyms",
    .severity = TP_NOTE,
    .message = "the recording's copy of kallsyms is empty or unreadable, so it names no kernel "
               "function.",
    .uncounted = true,
};

static void put_mmap(struct tp_perf_mappings *mappings, uint64_t time, struct tp_mmap mmap)
{
    mmap.ts = tp_perf_state_time(mappings->timeline, time);
    tp_put_mmap(mappings->timeline->out, &mmap);
}

static void put_symbol(struct tp_perf_mappings *mappings, const char *binary,
                       const struct tp_perf_symbol *symbol, uint64_t shift)
{
    struct tp_symbol row = {
        .binary = binary,
        .start = symbol->start + shift,
        .size = symbol->size,
        .name = symbol->name,
    };

    tp_put_symbol(mappings->timeline->out, &row);
}

static void put_symbols_once(struct tp_perf_mappings *mappings, const char *binary,
                             struct tp_perf_file *file, uint64_t shift)
{
    if (file->symbols_written)
        return;
    file->symbols_written = true;
    for (size_t i = 0; i < file->symbols.count; i++)
        put_symbol(mappings, binary, &file->symbols.items[i], shift);
}

/* The kernel */

static void put_fact(struct tp_perf_mappings *mappings, const char *key, const char *value)
{
    tp_put_fact(mappings->timeline->out, &(struct tp_fact){.key = key, .value = value});
}

/* The path ends in the name of a symbol, whose address tells where this boot put the kernel. */
static void describe_kernel(struct tp_perf_mappings *mappings, struct tp_mmap *mmap)
{
    const char *symbol = mmap->name + strlen(TP_KERNEL_NAME);
    uint64_t symbol_address = mmap->exact_offset != 0 ? mmap->exact_offset : mmap->start;
    struct tp_perf_file *file = tp_perf_file_named(mappings->files, TP_KERNEL_NAME);

    if (symbol[0] != '\0' && symbol_address != 0) {
        char *address = tp_format("0x%" PRIx64, symbol_address);

        put_fact(mappings, "kernel_symbol", symbol);
        put_fact(mappings, "kernel_symbol_address", address);
        free(address);
    }
    if (mmap->end == mmap->start) /* the recorder was not allowed to see addresses */
        mmap->end = UINT64_MAX;
    if (mmap->build_id == NULL)
        mmap->build_id = file->build_id;
    mmap->type = TP_MMAP_KERNEL;
    mmap->name = TP_KERNEL_NAME;
    put_symbols_once(mappings, mmap->name, file, 0);
}

static void describe_module(struct tp_perf_mappings *mappings, struct tp_mmap *mmap)
{
    struct tp_perf_file *file = tp_perf_file_named(mappings->files, mmap->name);
    uint64_t base = file->base != TP_PERF_NO_BASE ? file->base : 0;
    uint64_t shift = file->type == TP_PERF_FILE_MODULE ? mmap->start + base - file->min_vaddr : 0;

    mmap->type = TP_MMAP_MODULE;
    put_symbols_once(mappings, mmap->name, file, shift);
}

/* kallsyms has no sizes, and often several names for one address. */
static void put_kallsyms(struct tp_perf_mappings *mappings, struct tp_symbol_table *table)
{
    size_t count = table->symbols.count;
    struct tp_keyed *starts = tp_alloc(count, sizeof *starts);

    for (size_t i = 0; i < count; i++)
        starts[i].key = table->symbols.items[i].start;
    tp_sort_keyed(starts, count);
    for (size_t i = 0; i < count; i++) {
        const struct tp_table_symbol *best = tp_symbol_covering(table, starts[i].key);
        uint64_t room = (i + 1 < count ? starts[i + 1].key : UINT64_MAX) - starts[i].key;

        if (best != NULL && room > 0)
            put_symbol(mappings, TP_KERNEL_NAME,
                       &(struct tp_perf_symbol){best->start, TP_MIN(best->size, room), best->name},
                       0);
    }
    free(starts);
}

static bool track_kallsyms(struct tp_perf_mappings *mappings, const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    struct tp_cursor text = tp_take_cursor(&body, tp_u32(&body));
    struct tp_source *source = tp_source_from_memory(text.next, text.left, SIZE_MAX);
    struct tp_kallsyms kallsyms = {0};
    struct tp_error unused = {0};

    if (tp_kallsyms_read(&kallsyms, source, &unused))
        put_kallsyms(mappings, &kallsyms.table);
    else
        tp_lose(mappings->losses, &useless_kallsyms, 1);
    tp_kallsyms_deinit(&kallsyms);
    tp_source_close(source);
    return !body.overrun;
}

static bool track_kernel_symbol(struct tp_perf_mappings *mappings,
                                const struct tp_perf_record *record)
{
    struct tp_cursor body = record->body;
    struct tp_perf_symbol symbol = {.start = tp_u64(&body)};

    symbol.size = tp_u32(&body);
    tp_skip(&body, sizeof(uint16_t)); /* the type */

    uint16_t flags = tp_u16(&body);
    symbol.name = tp_take_string(&body);
    if (body.overrun || flags & KSYMBOL_REMOVED)
        return !body.overrun;

    /* Each is a module of its own, so that a later program at this address gets its own name. */
    mappings->text.size = 0;
    tp_append_format(&mappings->text, "[%s]", symbol.name);

    struct tp_mmap mmap = {
        .pid = -1,
        .name = tp_buffer_string(&mappings->text),
        .type = TP_MMAP_MODULE,
        .start = symbol.start,
        .end = tp_end_of(symbol.start, symbol.size),
        .exact_offset = symbol.start,
        .executable = true,
    };
    put_symbol(mappings, mmap.name, &symbol, 0);
    put_mmap(mappings, record->time, mmap);
    return true;
}

/* Processes */

static uint64_t layers_under(const struct tp_ranges *layers, uint64_t start, uint64_t end)
{
    uint64_t count = 0;

    for (const struct tp_interval *span = tp_ranges_next(layers, start);
         span != NULL && span->start < end; span = tp_ranges_next(layers, span->end))
        count = TP_MAX(count, span->value);
    return count;
}

/* simpleperf gives each piece of ART's JIT code a path of its own, but here all pieces share one
 * mapping name. Symbols have no time, so a piece that reuses an address is given a higher range of
 * rel_pc, called a layer, where its symbols cannot clash with the earlier ones. */
static void describe_art_jit(struct tp_perf_mappings *mappings, struct tp_mmap *mmap)
{
    struct tp_perf_file *file = tp_perf_file_named(mappings->files, mmap->name);
    bool is_zygote = strstr(mmap->name, "_jit_zygote_cache") != NULL;

    mmap->type = TP_MMAP_JIT;
    mmap->name = is_zygote ? "[JIT zygote cache]" : "[JIT app cache]";
    mmap->build_id = NULL;
    mmap->exact_offset = mmap->start;
    mmap->executable = true;

    if (!file->symbols_written) {
        struct tp_interval hull = {mmap->start, mmap->end, 0};

        for (size_t i = 0; i < file->symbols.count; i++) {
            const struct tp_perf_symbol *symbol = &file->symbols.items[i];

            hull.start = TP_MIN(hull.start, symbol->start);
            hull.end = TP_MAX(hull.end, tp_end_of(symbol->start, symbol->size));
        }
        hull.value = layers_under(&mappings->jit_layers, hull.start, hull.end) + 1;
        tp_ranges_insert_trimming(&mappings->jit_layers, hull);
        file->jit_bias = (hull.value - 1) << JIT_LAYER_SHIFT;
        put_symbols_once(mappings, mmap->name, file, file->jit_bias);
    }
    mmap->load_bias = file->jit_bias;
}

static void describe_embedded(struct tp_perf_mappings *mappings, struct tp_mmap *mmap,
                              struct tp_perf_file *file)
{
    if (file->type == TP_PERF_FILE_ELF)
        mmap->load_bias =
            file->min_vaddr - (file->base != TP_PERF_NO_BASE ? file->base : mmap->exact_offset);
    else if (file->type == TP_PERF_FILE_DEX)
        mmap->executable = true; /* it is mapped as data, for the interpreter */
    else
        mmap->exact_offset = mmap->start;
    put_symbols_once(mappings, mmap->name, file, 0);
}

void tp_perf_map_symbol_map(struct tp_perf_mappings *mappings, int32_t pid, uint64_t time)
{
    if (tp_map_get(&mappings->sampled_pids, (uint32_t)pid))
        return;
    tp_map_set(&mappings->sampled_pids, (uint32_t)pid, true);
    mappings->text.size = 0;
    tp_append_format(&mappings->text, "perf-%" PRId32 ".map", pid);

    struct tp_perf_file *file =
        tp_perf_find_file(mappings->files, tp_buffer_string(&mappings->text));
    if (file == NULL || file->type != TP_PERF_FILE_SYMBOL_MAP)
        return;

    put_symbols_once(mappings, file->path, file, 0);
    for (size_t i = 0; i < file->symbols.count; i++) {
        const struct tp_perf_symbol *symbol = &file->symbols.items[i];
        struct tp_mmap mmap = {
            .pid = pid,
            .name = file->path,
            .type = TP_MMAP_JIT,
            .start = symbol->start,
            .end = tp_end_of(symbol->start, symbol->size),
            .exact_offset = symbol->start,
            .executable = true,
        };

        put_mmap(mappings, time, mmap);
    }
}

/* Records */

static const char *build_id_in(struct tp_cursor identity, struct tp_buffer *hex)
{
    size_t size = (uint8_t)tp_u32(&identity);

    hex->size = 0;
    tp_append_hex(hex, identity.next, TP_MIN(size, identity.left));
    return hex->size > 0 ? tp_buffer_string(hex) : NULL;
}

static void read_inode(struct tp_cursor identity, struct tp_mmap *mmap)
{
    uint32_t major = tp_u32(&identity);

    mmap->device = tp_pair(major, tp_u32(&identity));
    mmap->inode = tp_u64(&identity);
    mmap->generation = tp_u64(&identity);
}

static bool parse_mmap(struct tp_perf_mappings *mappings, const struct tp_perf_record *record,
                       struct tp_mmap *mmap, uint32_t *protection)
{
    struct tp_cursor body = record->body;

    mmap->pid = (int32_t)tp_u32(&body);
    tp_skip(&body, sizeof(uint32_t)); /* the tid */
    mmap->start = tp_u64(&body);
    mmap->end = tp_end_of(mmap->start, tp_u64(&body));
    mmap->exact_offset = tp_u64(&body);
    if (record->type == TP_PERF_MMAP2) {
        struct tp_cursor identity = tp_take_cursor(&body, IDENTITY_SIZE);

        if (record->misc & TP_PERF_MISC_MMAP_BUILD_ID)
            mmap->build_id = build_id_in(identity, &mappings->text);
        else
            read_inode(identity, mmap);
        *protection = tp_u32(&body);
        tp_skip(&body, sizeof(uint32_t)); /* the flags */
    }
    mmap->name = tp_take_string(&body);

    /* Old kernels leave the protection out, and simpleperf the flag. */
    mmap->executable = *protection != 0 ? (*protection & PROT_EXECUTE) != 0
                                        : (record->misc & TP_PERF_MISC_MMAP_DATA) == 0;
    return !body.overrun;
}

static bool survey_record(void *context, const struct tp_perf_record *record,
                          TP_UNUSED struct tp_error *err)
{
    struct tp_perf_mappings *mappings = context;

    tp_perf_history_add_time(&mappings->history, record->time);
    if (record->type == TP_PERF_MMAP2) {
        struct tp_mmap mmap = {0};
        uint32_t protection = 0;

        if (parse_mmap(mappings, record, &mmap, &protection))
            tp_perf_history_add_file(&mappings->history, &mmap, record->time);
    }
    return true;
}

static void survey(struct tp_perf_mappings *mappings)
{
    tp_perf_survey_records(mappings->unsurveyed, survey_record, mappings);
    mappings->unsurveyed = NULL;
    tp_perf_history_put_start(&mappings->history, mappings->timeline->out);
}

/* For a mapping with no id of its own. `file` may be NULL. */
static void identify(struct tp_perf_mappings *mappings, struct tp_mmap *mmap,
                     const struct tp_perf_file *file, uint64_t time)
{
    bool has_id = file != NULL && file->build_id != NULL;

    /* Old kernels give no inode. The recording's dates then help only if the file exists here. */
    if (mmap->inode != 0 || (!has_id && mmap->name[0] == '/' && access(mmap->name, F_OK) == 0))
        tp_perf_history_put_end(&mappings->history, mappings->timeline->out);
    if (mappings->unsurveyed != NULL &&
        tp_perf_needs_history(&mappings->history, mmap, has_id ? file->build_id : NULL))
        survey(mappings);
    if (mmap->inode != 0) {
        mmap->mapped_by = tp_perf_latest_wall_time(&mappings->history, time);
        mmap->contested = tp_perf_is_superseded(&mappings->history, mmap) ||
                          (file != NULL && file->has_several_ids && !file->embedded);
    }
    if (has_id && !mmap->contested) {
        mmap->build_id = file->build_id;
        mmap->id_from_header = true;
    }
}

static bool track_mmap(struct tp_perf_mappings *mappings, const struct tp_perf_record *record)
{
    enum tp_perf_mode mode = tp_perf_mode_of(record);
    struct tp_mmap mmap = {0};
    uint32_t protection = 0;

    if (!parse_mmap(mappings, record, &mmap, &protection))
        return false;
    if (mode == TP_PERF_MODE_GUEST_KERNEL || mode == TP_PERF_MODE_GUEST_USER)
        return true;

    struct tp_perf_file *file = tp_perf_find_file(mappings->files, mmap.name);
    if (mmap.build_id == NULL)
        identify(mappings, &mmap, file, record->time);

    if (mode == TP_PERF_MODE_KERNEL) {
        if (tp_starts_with(mmap.name, TP_KERNEL_NAME))
            describe_kernel(mappings, &mmap);
        else if (mmap.start != 0)
            describe_module(mappings, &mmap);
        else
            return true; /* the recorder was not allowed to see where the module is */
        mmap.pid = -1;
        mmap.exact_offset = mmap.start;
        mmap.executable = true;
    } else if (protection & PROT_ART_JIT) {
        describe_art_jit(mappings, &mmap);
    } else if (file != NULL && file->embedded) {
        describe_embedded(mappings, &mmap, file);
    }
    if (mappings->writable_code_is_jit && mode != TP_PERF_MODE_KERNEL && mmap.executable &&
        protection & PROT_WRITABLE && tp_maps_a_file(&mmap))
        mmap.type = TP_MMAP_JIT;
    put_mmap(mappings, record->time, mmap);
    return true;
}

bool tp_perf_track_mapping(struct tp_perf_mappings *mappings, const struct tp_perf_record *record)
{
    switch (record->type) {
    case TP_PERF_MMAP:
    case TP_PERF_MMAP2:
        return track_mmap(mappings, record);
    case TP_PERF_KSYMBOL:
        return track_kernel_symbol(mappings, record);
    case TP_PERF_KALLSYMS:
        return track_kallsyms(mappings, record);
    default:
        return true;
    }
}

void tp_perf_mappings_deinit(struct tp_perf_mappings *mappings)
{
    tp_perf_history_deinit(&mappings->history);
    tp_ranges_deinit(&mappings->jit_layers);
    tp_map_deinit(&mappings->sampled_pids);
    tp_buffer_deinit(&mappings->text);
}
