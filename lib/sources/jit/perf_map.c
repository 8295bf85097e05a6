#include "sources/jit/perf_map.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"

#define BLANKS " \t"

static const struct tp_cause bad_line = {
    .name = "jit_bad_map_line",
    .severity = TP_WARNING,
    .message = "{#line} of a perf map {was|were} skipped, because {it is|they are} not `START SIZE "
               "NAME`: {detail}.",
};

static const struct tp_cause open_line = {
    .name = "jit_unterminated_map",
    .severity = TP_NOTE,
    .message = "{#perf map} {ends|end} without a newline, so the last name may be cut short: "
               "{detail}.",
};

/* Reads a number and the blanks that must follow it. */
static bool take_hex(const char **text, uint64_t *value)
{
    char *end;

    if (!isxdigit((unsigned char)**text))
        return false;
    errno = 0;
    *value = strtoull(*text, &end, 16);
    *text = end + strspn(end, BLANKS);
    return errno == 0 && *text != end;
}

static bool parse_entry(const char *text, struct tp_code_change *load)
{
    *load = (struct tp_code_change){.tier = "", .file = ""};
    if (!take_hex(&text, &load->start) || !take_hex(&text, &load->size))
        return false;
    load->name = text;

    /* A lone carriage return would hide the entries after it in this name. */
    return strlen(text) <= TP_MAX_NAME_BYTES && strchr(text, '\r') == NULL;
}

static const char *cause_of_bad_line(const struct tp_perf_map *map)
{
    if (map->line.size > TP_MAX_NAME_BYTES)
        return ": " TP_LONG_NAME_TEXT;
    return memchr(map->line.bytes, '\r', map->line.size) != NULL ? ": it ends in CR alone" : "";
}

static void count_bad_line(struct tp_perf_map *map)
{
    map->malformed_lines++;
    tp_lose_because(map->losses, &bad_line, 1, "%s, line %" PRIu64 "%s",
                    tp_source_name(map->lines.source), map->lines.number, cause_of_bad_line(map));
}

bool tp_perf_map_next(struct tp_perf_map *map, struct tp_code_change *load, struct tp_error *err)
{
    const char *text;

    map->lines.keeps_returns = true; /* such a line is counted as bad, and the rest are read */
    while ((text = tp_next_line(&map->lines, err)) != NULL) {
        if (map->line_is_open)
            map->lines.number--;
        else
            map->line.size = 0;
        tp_append_string(&map->line, text);
        map->line_is_open = !map->lines.terminated;

        /* Trim a copy: blanks at the end of an open line may turn out to be inside it. */
        map->lines.text.size = 0;
        tp_append(&map->lines.text, map->line.bytes, map->line.size);
        text = tp_trim(tp_buffer_string(&map->lines.text));
        map->line_is_bad = false;
        if (text[0] == '\0')
            continue;
        if (parse_entry(text, load)) {
            map->entries++;
            return true;
        }
        map->line_is_bad = true;
        if (!map->line_is_open)
            count_bad_line(map);
    }
    return false;
}

void tp_perf_map_finish(struct tp_perf_map *map)
{
    if (map->line_is_open && map->line_is_bad)
        count_bad_line(map);
    else if (map->line_is_open)
        tp_lose_because(map->losses, &open_line, 1, "%s", tp_source_name(map->lines.source));
}

void tp_perf_map_deinit(struct tp_perf_map *map)
{
    tp_lines_deinit(&map->lines);
    tp_buffer_deinit(&map->line);
}
