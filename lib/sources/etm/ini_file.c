#include "sources/etm/ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/lines.h"
#include "base/text.h"

static const struct tp_cause repeated_key = {
    .name = "etm_repeated_key",
    .severity = TP_WARNING,
    .message = "{#value} in the snapshot's INI files {is|are} ignored because the key was "
               "already set: {detail}.",
};

/* inih's line buffer has 200 bytes and its section names 49, both fixed when it is compiled. Paths
 * are longer, so inih checks the syntax and finds the key, while names and values are kept here. */
struct reading {
    struct tp_ini *ini;
    struct tp_lines lines;
    struct tp_ini_entry entry; /* of the current line */
    struct tp_error *err;
};

/* Removes a comment after a value, and the suffix of a key such as `TRCCONFIGR(id:0x4)`. */
static char *strip_line(char *line)
{
    for (char *next = line; *next != '\0'; next++)
        if (isspace((uint8_t)next[0]) && (next[1] == ';' || next[1] == '#'))
            next[1] = '\0';

    char *open = line + strcspn(line, "(=[;#");
    const char *close = *open == '(' ? strchr(open, ')') : NULL;

    if (close != NULL)
        memmove(open, close + 1, strlen(close + 1) + 1);
    return tp_trim(line); /* inih would take an indented key for more of the previous value */
}

static char *next_line(char *buffer, int size, void *context)
{
    struct reading *reading = context;
    struct tp_ini_entry *entry = &reading->entry;
    char *line = tp_next_line(&reading->lines, reading->err);

    if (line == NULL)
        return NULL;
    if (strlen(line) > TP_MAX_SNAPSHOT_LINE_BYTES || reading->ini->count == TP_MAX_SNAPSHOT_KEYS) {
        reading->lines.failed = true;
        tp_fail_on_line(&reading->lines, reading->err, "past the limit of %d keys of %d bytes",
                        TP_MAX_SNAPSHOT_KEYS, TP_MAX_SNAPSHOT_LINE_BYTES);
        return NULL;
    }
    line = strip_line(line);
    entry->line = reading->lines.number;
    if (line[0] == '[' && strchr(line, ']') != NULL) {
        entry->section =
            tp_trim(tp_arena_copy(&reading->ini->arena, line + 1, strcspn(line + 1, "]")));
        entry->section_line = entry->line;
        line[0] = '\0';
    }

    char *separator = strpbrk(line, "=:");

    entry->value = separator != NULL ? tp_trim(separator + 1) : "";
    snprintf(buffer, (size_t)size - 1, "%s", line); /* a full buffer makes newer releases read on */
    return buffer;
}

static int add_entry(void *context, TP_UNUSED const char *section, const char *key,
                     TP_UNUSED const char *value)
{
    struct reading *reading = context;
    struct tp_ini_entry entry = reading->entry;

    entry.key = tp_arena_strdup(&reading->ini->arena, key);
    entry.value = tp_arena_strdup(&reading->ini->arena, entry.value);
    TP_PUSH(reading->ini, entry);
    return true;
}

bool tp_ini_read(struct tp_ini *ini, int fd, const char *path, struct tp_losses *losses,
                 struct tp_error *err)
{
    struct reading reading = {
        .ini = ini, .lines.source = tp_source_from_fd(fd, path), .entry.section = "", .err = err};

    ini->path = tp_arena_strdup(&ini->arena, path);
    ini->losses = losses;

    int bad_line = ini_parse_stream(next_line, &reading, add_entry, &reading);
    bool ok = !reading.lines.failed && tp_source_finish(reading.lines.source, NULL, err);

    tp_source_close(reading.lines.source);
    tp_lines_deinit(&reading.lines);
    if (ok && bad_line != 0)
        return tp_fail_in(err, path, "line %d: expected [SECTION] or KEY=VALUE", bad_line);
    return ok;
}

void tp_ini_deinit(struct tp_ini *ini)
{
    free(ini->items);
    tp_arena_deinit(&ini->arena);
}

const struct tp_ini_entry *tp_ini_find(const struct tp_ini *ini, const char *section,
                                       const char *key)
{
    const struct tp_ini_entry *first = NULL;

    for (size_t i = 0; i < ini->count; i++) {
        struct tp_ini_entry *entry = &ini->items[i];

        if (!tp_ini_same(entry->key, key) || !tp_ini_same(entry->section, section))
            continue;
        if (first == NULL)
            first = entry;
        if (!tp_equal(entry->value, first->value) && !entry->is_ignored) {
            entry->is_ignored = true;
            tp_lose_because(ini->losses, &repeated_key, 1,
                            "%s, line %" PRIu64 ": %s is set on line %" PRIu64, ini->path,
                            entry->line, entry->key, first->line);
        }
    }
    return first;
}

const char *tp_ini_text(const struct tp_ini *ini, const char *section, const char *key)
{
    const struct tp_ini_entry *entry = tp_ini_find(ini, section, key);

    return entry != NULL ? entry->value : "";
}

bool tp_ini_number(const struct tp_ini *ini, const struct tp_ini_entry *entry, uint64_t *number,
                   struct tp_error *err)
{
    if (entry == NULL ||
        tp_parse_u64(entry->value, tp_ini_starts_with(entry->value, "0x") ? 16 : 10, number))
        return true;
    return tp_fail_in(err, ini->path, "line %" PRIu64 ": %s is not a decimal or 0x number: %s",
                      entry->line, entry->key, entry->value);
}
