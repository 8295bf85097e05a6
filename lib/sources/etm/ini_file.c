#include "sources/etm/ini_file.h"

#include <ini.h>
#include <inttypes.h>

#include "base/limits.h"
#include "base/lines.h"
#include "base/text.h"

static const struct tp_cause repeated_key = {
    .name = "etm_repeated_key",
    .severity = TP_WARNING,
    .message = "values ignored, because an INI file has given their key another",
};

struct reading {
    struct tp_ini *ini;
    struct tp_lines lines;
    const char *section; /* inih keeps only the first 49 bytes of the name */
    uint64_t section_line;
    struct tp_error *err;
};

/* inih would split `TRCCONFIGR(id:0x4)=1` at the colon. */
static void drop_key_suffix(char *line)
{
    char *open = line + strcspn(line, "(=[;#");
    const char *close = *open == '(' ? strchr(open, ')') : NULL;

    if (close != NULL)
        memmove(open, close + 1, strlen(close + 1) + 1);
}

/* Trimmed, because inih takes an indented key for the rest of the previous value. */
static char *next_line(char *buffer, int size, void *context)
{
    struct reading *reading = context;
    char *line = tp_next_line(&reading->lines, reading->err);

    if (line == NULL)
        return NULL;
    line = tp_trim(line);
    if (strlen(line) >= (size_t)size - 1 || reading->ini->count == TP_MAX_SNAPSHOT_KEYS) {
        reading->lines.failed = true;
        tp_fail_on_line(&reading->lines, reading->err, "past the limit of %d keys of %d bytes",
                        TP_MAX_SNAPSHOT_KEYS, TP_MAX_SNAPSHOT_LINE_BYTES);
        return NULL;
    }
    if (line[0] == '[') {
        reading->section =
            tp_trim(tp_arena_copy(&reading->ini->arena, line + 1, strcspn(line + 1, "]")));
        reading->section_line = reading->lines.number;
    }
    drop_key_suffix(line);
    return memcpy(buffer, line, strlen(line) + 1);
}

static int add_entry(void *context, TP_UNUSED const char *section, const char *key,
                     const char *value)
{
    struct reading *reading = context;
    struct tp_ini *ini = reading->ini;

    TP_PUSH(ini, (struct tp_ini_entry){
                     .section = reading->section,
                     .key = tp_arena_strdup(&ini->arena, key),
                     .value = tp_arena_strdup(&ini->arena, value),
                     .line = reading->lines.number,
                     .section_line = reading->section_line,
                 });
    return true;
}

bool tp_ini_read(struct tp_ini *ini, int fd, const char *path, struct tp_losses *losses,
                 struct tp_error *err)
{
    static char comment_marks[] = ";#";
    struct reading reading = {
        .ini = ini, .lines.source = tp_source_from_fd(fd, path), .section = "", .err = err};

    ini->path = tp_arena_strdup(&ini->arena, path);
    ini->losses = losses;
    /* Debian's inih has these as variables. Upstream's fixes them when it is compiled. */
    ini_max_line = TP_MAX_SNAPSHOT_LINE_BYTES;
    ini_inline_comment_prefixes = comment_marks;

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
