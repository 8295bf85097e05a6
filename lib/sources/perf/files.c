#include "sources/perf/files.h"

#include "base/protobuf.h"
#include "base/text.h"
#include "schemas/perf_files.pb-c.h"
#include "sources/perf/format.h"

struct tp_perf_file *tp_perf_find_file(const struct tp_perf_files *files, const char *path)
{
    uint32_t id = tp_intern_find(&files->paths, path, strlen(path));

    return id == 0 ? NULL : files->list.items[id - 1];
}

struct tp_perf_file *tp_perf_file_named(struct tp_perf_files *files, const char *path)
{
    uint32_t id = tp_intern(&files->paths, path, strlen(path));

    if (id > files->list.count) {
        TP_PUSH(&files->list, TP_NEW(struct tp_perf_file));
        TP_LAST(&files->list)->path = tp_interned(&files->paths, id);
    }
    return files->list.items[id - 1];
}

void tp_perf_files_deinit(struct tp_perf_files *files)
{
    for (size_t i = 0; i < files->list.count; i++) {
        free(files->list.items[i]->symbols.items);
        free(files->list.items[i]);
    }
    free(files->list.items);
    tp_interner_deinit(&files->paths);
    tp_arena_deinit(&files->arena);
}

/* Old recorders pad a short id with zeros. Linkers make ids of whole words. */
static size_t unpadded_size(const uint8_t *id)
{
    static const uint8_t zero_word[sizeof(uint32_t)];
    size_t size = TP_PERF_BUILD_ID_SIZE;

    while (size > 0 && memcmp(id + size - sizeof zero_word, zero_word, sizeof zero_word) == 0)
        size -= sizeof zero_word;
    return size;
}

bool tp_perf_read_build_id(struct tp_perf_files *files, uint16_t misc, struct tp_cursor body)
{
    tp_skip(&body, sizeof(int32_t)); /* the pid, which only tells guests from the host */

    const uint8_t *id = tp_take(&body, TP_PERF_BUILD_ID_SIZE);
    size_t stated_size = (uint8_t)tp_u32(&body);
    const char *path = tp_take_string(&body);
    unsigned mode = misc & TP_PERF_MISC_MODE;

    if (body.overrun)
        return false;
    if (mode == TP_PERF_MODE_GUEST_KERNEL || mode == TP_PERF_MODE_GUEST_USER)
        return true;

    struct tp_buffer hex = {0};
    size_t size = misc & TP_PERF_MISC_BUILD_ID_SIZE ? stated_size : unpadded_size(id);

    tp_append_hex(&hex, id, TP_MIN(size, TP_PERF_BUILD_ID_SIZE));

    struct tp_perf_file *file = tp_perf_file_named(files, path);

    if (file->build_id != NULL && !tp_equal(file->build_id, tp_buffer_string(&hex)))
        file->has_several_ids = true;
    file->build_id = tp_arena_strdup(&files->arena, tp_buffer_string(&hex));
    tp_buffer_deinit(&hex);
    return true;
}

static struct tp_perf_file *start_entry(struct tp_perf_files *files, const char *path,
                                        uint32_t type)
{
    struct tp_perf_file *file = tp_perf_file_named(files, path);

    file->embedded = true;
    file->type = (enum tp_perf_file_type)TP_MIN(type, TP_PERF_FILE_UNKNOWN);
    file->base = TP_PERF_NO_BASE;
    return file;
}

static void add_symbol(struct tp_perf_files *files, struct tp_perf_file *file,
                       struct tp_perf_symbol symbol)
{
    symbol.name = tp_arena_strdup(&files->arena, symbol.name != NULL ? symbol.name : "");
    TP_PUSH(&file->symbols, symbol);
}

static bool read_plain_entry(struct tp_perf_files *files, struct tp_cursor entry)
{
    const char *path = tp_take_string(&entry);
    struct tp_perf_file *file = start_entry(files, path, tp_u32(&entry));

    file->min_vaddr = tp_u64(&entry);
    for (uint32_t left = tp_u32(&entry); left > 0; left--) {
        struct tp_perf_symbol symbol = {.start = tp_u64(&entry)};

        symbol.size = tp_u32(&entry);
        symbol.name = tp_take_string(&entry);
        if (entry.overrun)
            return false;
        add_symbol(files, file, symbol);
    }
    if ((file->type == TP_PERF_FILE_ELF || file->type == TP_PERF_FILE_MODULE) && entry.left > 0)
        file->base = tp_u64(&entry);
    return !entry.overrun;
}

static bool read_protobuf_entry(struct tp_perf_files *files, struct tp_cursor entry,
                                struct tp_arena *scratch)
{
    const PerfFiles__File *message = tp_proto_unpack(&perf_files__file__descriptor, entry, scratch);

    if (message == NULL || message->path == NULL)
        return false;

    struct tp_perf_file *file = start_entry(files, message->path, message->type);
    const PerfFiles__Base *base = message->elf != NULL ? message->elf : message->module;

    file->min_vaddr = message->min_vaddr;
    if (base != NULL)
        file->base = base->offset;
    for (size_t i = 0; i < message->n_symbols; i++) {
        const PerfFiles__Symbol *symbol = message->symbols[i];

        add_symbol(files, file, (struct tp_perf_symbol){symbol->start, symbol->size, symbol->name});
    }
    return true;
}

bool tp_perf_read_files(struct tp_perf_files *files, struct tp_cursor feature, bool is_protobuf)
{
    struct tp_arena scratch = {0};
    bool intact = true;

    while (intact && feature.left > 0) {
        struct tp_cursor entry = tp_take_cursor(&feature, tp_u32(&feature));

        intact = !feature.overrun && (is_protobuf ? read_protobuf_entry(files, entry, &scratch)
                                                  : read_plain_entry(files, entry));
        tp_arena_reset(&scratch);
    }
    tp_arena_deinit(&scratch);
    return intact;
}
