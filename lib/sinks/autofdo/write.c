#include "sinks/autofdo/write.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/output.h"
#include "base/text.h"

enum { LONGEST_STEM = 200 };

/* Writes a number so that it ends at `end`, and returns its start. */
static inline char *prepend_number(char *end, uint64_t value, unsigned base)
{
    do {
        *--end = "0123456789abcdef"[value % base];
        value /= base;
    } while (value > 0);
    return end;
}

/* fprintf() would take a quarter of the time of a whole ETM job. */
static void write_autofdo_line(const struct tp_fdo_entry *entry, FILE *file)
{
    char line[sizeof "ffffffffffffffff->ffffffffffffffff:18446744073709551615"];
    char *start = line + sizeof line;

    *--start = '\n';
    start = prepend_number(start, entry->count, 10);
    *--start = ':';
    if (entry->key.table != TP_FDO_ADDRESSES) {
        start = prepend_number(start, entry->key.to, 16);
        if (entry->key.table == TP_FDO_BRANCHES)
            *--start = '>';
        *--start = '-';
    }
    start = prepend_number(start, entry->key.from, 16);
    fwrite(start, 1, (size_t)(line + sizeof line - start), file);
}

static void write_autofdo(const struct tp_fdo_binary *binary, FILE *file)
{
    static const enum tp_fdo_table tables[] = {TP_FDO_RANGES, TP_FDO_ADDRESSES, TP_FDO_BRANCHES};
    const struct tp_fdo_entry *entries = binary->entries;
    struct tp_buffer comment = {0};
    size_t next = 0;

    for (size_t i = 0; i < TP_COUNT_OF(tables); i++) {
        enum tp_fdo_table table = tables[i];
        size_t end = next;

        while (end < binary->entry_count && entries[end].key.table == table)
            end++;
        fprintf(file, "%zu\n", end - next);
        for (; next < end; next++)
            write_autofdo_line(&entries[next], file);
    }
    tp_append_string(&comment, "// build_id: 0x");
    tp_append_printable(&comment, binary->build_id);
    tp_append_string(&comment, "\n// ");
    tp_append_printable(&comment, binary->path);
    fprintf(file, "%s\n\n", tp_buffer_string(&comment));
    tp_buffer_deinit(&comment);
}

static void write_bolt(const struct tp_fdo_binary *binary, FILE *file)
{
    for (size_t i = 0; i < binary->entry_count; i++) {
        const struct tp_fdo_entry *entry = &binary->entries[i];

        if (entry->key.table == TP_FDO_RANGES || entry->key.table == TP_FDO_RESUMED_RANGES)
            fprintf(file, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n",
                    entry->key.table == TP_FDO_RANGES ? 'F' : 'f', entry->key.from, entry->key.to,
                    entry->count);
        else if (entry->key.table == TP_FDO_BRANCHES)
            fprintf(file, "B %" PRIx64 " %" PRIx64 " %" PRIu64 " %" PRIu64 "\n", entry->key.from,
                    entry->key.to, entry->count, entry->mispredictions);
    }
}

void tp_fdo_write(const struct tp_fdo_binary *binary, enum tp_fdo_format format, FILE *file)
{
    if (format == TP_FDO_BOLT)
        write_bolt(binary, file);
    else
        write_autofdo(binary, file);
}

/* The binary's base name, with only characters that need no quoting, and not hidden. */
static void append_stem(struct tp_buffer *text, const char *path)
{
    const char *name = tp_base_name(path);

    for (size_t i = 0; name[i] != '\0' && i < LONGEST_STEM; i++) {
        bool is_plain = isalnum((uint8_t)name[i]) || (i > 0 && strchr(".+-", name[i]) != NULL);

        tp_append_byte(text, is_plain ? (uint8_t)name[i] : '_');
    }
}

static bool write_file(const struct tp_fdo_binary *binary, enum tp_fdo_format format,
                       const char *path, struct tp_error *err)
{
    struct tp_output *output = tp_output_open(path, err);

    if (output == NULL)
        return false;
    tp_fdo_write(binary, format, output->file);
    return tp_output_commit(output, err);
}

bool tp_fdo_write_folder(const struct tp_fdo_counts *counts, enum tp_fdo_format format,
                         const char *folder, struct tp_error *err)
{
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
        return tp_fail_errno(err, folder, "cannot make the folder");

    struct tp_interner stems = {0};
    uint32_t *uses = tp_alloc(counts->binaries.count + 1, sizeof *uses);
    struct tp_buffer path = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < counts->binaries.count; i++) {
        path.size = 0;
        tp_append_format(&path, "%s%s", folder, tp_ends_with(folder, "/") ? "" : "/");
        append_stem(&path, counts->binaries.items[i].path);

        uint32_t use = ++uses[tp_intern(&stems, path.bytes, path.size)];

        if (use > 1) /* no stem has this character */
            tp_append_format(&path, "@%u", use);
        tp_append_string(&path, format == TP_FDO_BOLT ? ".bolt" : ".autofdo");
        ok = write_file(&counts->binaries.items[i], format, tp_buffer_string(&path), err);
    }
    tp_buffer_deinit(&path);
    free(uses);
    tp_interner_deinit(&stems);
    return ok;
}
