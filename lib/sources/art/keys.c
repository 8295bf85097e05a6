#include "sources/art/keys.h"

#include "base/lines.h"
#include "base/text.h"

enum section { OPTIONS, THREADS, METHODS, UNKNOWN_SECTION };

static char *copy_line(struct tp_art_keys *keys, struct tp_cursor line)
{
    char *copy = tp_arena_copy(&keys->arena, line.next, line.left);

    copy[strcspn(copy, "\r\n")] = '\0';
    return copy;
}

/* Splits at every tab, without merging empty fields. A missing field is "". */
static char *next_field(char **rest)
{
    static char none[] = "";

    return *rest != NULL ? strsep(rest, "\t") : none;
}

static void add_method_fields(struct tp_art_keys *keys, uint64_t id, char *rest)
{
    char *class = next_field(&rest);
    struct tp_method method = {.class = class};
    uint64_t line;

    if (class[0] == '\0') {
        keys->bad_lines++;
        return;
    }
    for (char *slash = strchr(class, '/'); slash != NULL; slash = strchr(slash, '/'))
        *slash = '.';
    method.name = next_field(&rest);
    method.signature = next_field(&rest);
    method.file = next_field(&rest);
    if (method.name[0] == '\0')
        method.name = "unknown";
    if (tp_parse_u64(tp_trim(next_field(&rest)), 10, &line) && line <= UINT32_MAX)
        method.line = (uint32_t)line; /* Dalvik writes -1 for a native method */

    TP_PUSH(&keys->methods, method);
    tp_map_set(&keys->method_positions, id, keys->methods.count);
}

void tp_art_add_method(struct tp_art_keys *keys, uint64_t id, struct tp_cursor fields)
{
    add_method_fields(keys, id, copy_line(keys, fields));
}

void tp_art_add_method_line(struct tp_art_keys *keys, struct tp_cursor line)
{
    char *rest = copy_line(keys, line);
    const char *digits = tp_trim(next_field(&rest));
    uint64_t id;

    if (tp_parse_u64(digits, 16, &id))
        add_method_fields(keys, id, rest);
    else if (digits[0] != '\0' || rest != NULL)
        keys->bad_lines++;
}

void tp_art_add_thread(struct tp_art_keys *keys, uint32_t tid, struct tp_cursor name)
{
    if (name.left == 0) /* an earlier name is better than none */
        return;
    TP_PUSH(&keys->thread_names, tp_arena_copy(&keys->arena, name.next, name.left));
    tp_map_set(&keys->thread_positions, tid, keys->thread_names.count);
}

static void add_thread_line(struct tp_art_keys *keys, char *line)
{
    const char *digits = tp_trim(next_field(&line));
    uint64_t tid;

    if (!tp_parse_u64(digits, 10, &tid) || tid > UINT32_MAX)
        keys->bad_lines += digits[0] != '\0' || line != NULL;
    else if (line != NULL)
        tp_art_add_thread(keys, (uint32_t)tid, tp_cursor_over(line, strlen(line)));
}

static enum tp_art_clock clock_named(const char *name)
{
    if (tp_equal(name, "dual"))
        return TP_ART_CLOCK_DUAL;
    if (tp_equal(name, "thread-cpu"))
        return TP_ART_CLOCK_CPU;
    if (tp_equal(name, "wall") || tp_equal(name, "global"))
        return TP_ART_CLOCK_WALL;
    return TP_ART_CLOCK_UNNAMED;
}

static void add_option_line(struct tp_art_keys *keys, char *line)
{
    const char *key = tp_trim(strsep(&line, "="));
    const char *value = line != NULL ? tp_trim(line) : key;
    uint64_t number;

    if (tp_equal(key, "clock"))
        keys->clock = clock_named(value);
    else if (tp_equal(key, "vm"))
        keys->is_dalvik = tp_equal(value, "dalvik");
    else if (tp_equal(key, "data-file-overflow"))
        keys->overflowed = tp_equal(value, "true");
    if (!tp_parse_u64(value, 10, &number))
        return;

    if (line == NULL) {
        keys->version = number;
    } else if (tp_equal(key, "pid")) {
        keys->pid = number;
    } else if (tp_equal(key, "num-method-calls")) {
        keys->record_count = number;
    } else if (tp_equal(key, "elapsed-time-usec") || tp_equal(key, "elapsed-time-nsec")) {
        keys->has_elapsed_time = true;
        keys->in_microseconds = tp_equal(key, "elapsed-time-usec");
        keys->elapsed_ns = keys->in_microseconds ? number * TP_ART_MICROSECOND : number;
    }
}

static enum section section_named(const char *heading)
{
    if (tp_equal(heading, "*version"))
        return OPTIONS;
    if (tp_equal(heading, "*threads"))
        return THREADS;
    return tp_equal(heading, "*methods") ? METHODS : UNKNOWN_SECTION;
}

bool tp_art_read_keys(struct tp_art_keys *keys, struct tp_source *source, bool *complete,
                      struct tp_error *err)
{
    struct tp_lines lines = {.source = source, .keeps_returns = true};
    enum section section = UNKNOWN_SECTION;
    char *line;

    *complete = false;
    while (!*complete && (line = tp_next_line(&lines, err)) != NULL) {
        if (line[0] == '*') {
            section = section_named(tp_trim(line));
            *complete = tp_equal(line, "*end");
        } else if (!lines.terminated) {
            break; /* half a line would give a wrong name or number */
        } else if (section == OPTIONS) {
            add_option_line(keys, line);
        } else if (section == THREADS) {
            add_thread_line(keys, line);
        } else if (section == METHODS) {
            tp_art_add_method_line(keys, tp_cursor_over(line, strlen(line)));
        }
    }
    tp_lines_deinit(&lines);
    return !lines.failed;
}

const struct tp_method *tp_art_method_of(const struct tp_art_keys *keys, uint64_t id)
{
    uint64_t position = tp_map_get(&keys->method_positions, id);

    return position != 0 ? &keys->methods.items[position - 1] : NULL;
}

const char *tp_art_thread_name(const struct tp_art_keys *keys, uint32_t tid)
{
    uint64_t position = tp_map_get(&keys->thread_positions, tid);

    return position != 0 ? keys->thread_names.items[position - 1] : "";
}

void tp_art_keys_deinit(struct tp_art_keys *keys)
{
    tp_map_deinit(&keys->method_positions);
    tp_map_deinit(&keys->thread_positions);
    free(keys->methods.items);
    free(keys->thread_names.items);
    tp_arena_deinit(&keys->arena);
}
