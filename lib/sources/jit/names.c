#include "sources/jit/names.h"

#include <ctype.h>

#include "base/text.h"

struct spelling {
    const char *recorded;
    const char *meaning;
};

/* Older versions of V8 tag one function differently in each tier. */
static const struct spelling v8_tags[] = {
    {"JS:", "JS:"},       {"LazyCompile:", "JS:"},
    {"Function:", "JS:"}, {"InterpretedFunction:", "JS:"},
    {"Eval:", "Eval:"},   {"Script:", "Script:"},
};

/* An apostrophe marks code that is specialised for one closure. */
static const struct spelling v8_marks[] = {
    {"~", "interpreted"}, {"^", "baseline"},   {"+'", "maglev"},
    {"+", "maglev"},      {"*'", "optimized"}, {"*", "optimized"},
};

static const struct spelling suffixes[] = {
    {"-liftoff", "liftoff"},
    {"-turbofan", "turbofan"},
    {"[PreJIT]", "PreJIT"},
    {"[ReadyToRun]", "ReadyToRun"},
    {"[MinOptJitted]", "MinOptJitted"},
    {"[QuickJitted]", "QuickJitted"},
    {"[Optimized]", "Optimized"},
    {"[OptimizedTier1]", "OptimizedTier1"},
    {"[OptimizedTier1OSR]", "OptimizedTier1OSR"},
    {"[InstrumentedTier]", "InstrumentedTier"},
    {"[InstrumentedTierOptimized]", "InstrumentedTierOptimized"},
};

/* Skips the spelling that *text starts with and returns its meaning, or returns NULL. */
static const char *take_spelling(const char **text, const struct spelling *table, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (**text == table[i].recorded[0] && tp_starts_with(*text, table[i].recorded)) {
            *text += strlen(table[i].recorded);
            return table[i].meaning;
        }
    }
    return NULL;
}

/* Returns the colon of a `:NUMBER` that stops at `end`, or NULL. */
static const char *number_before(const char *text, const char *end)
{
    const char *digits = end;

    while (digits > text && isdigit((unsigned char)digits[-1]))
        digits--;
    return digits < end && digits > text && digits[-1] == ':' ? digits - 1 : NULL;
}

/* Both `get size` and a path can hold spaces, so look first for one that a path must follow. */
static const char *space_before_file(const char *text)
{
    const char *last = NULL;

    for (const char *space = strchr(text, ' '); space != NULL; space = strchr(space + 1, ' ')) {
        if (space[1] == '/' || tp_starts_with(space, " file:"))
            return space;
        last = space;
    }
    return last;
}

/* `text` is `FUNCTION FILE:LINE`, perhaps with `:COLUMN`. */
static void read_v8_place(struct tp_jit_names *names, const char *text, struct tp_code_change *load)
{
    const char *space = space_before_file(text);
    const char *last = space != NULL ? number_before(space, text + strlen(text)) : NULL;

    if (last == NULL)
        return;

    const char *before_last = number_before(space, last);
    const char *line = before_last != NULL ? before_last : last;

    tp_append(&names->file, space + 1, (size_t)(line - space - 1));
    load->file = tp_buffer_string(&names->file);
    load->line = (uint32_t)strtoul(line + 1, NULL, 10);
}

static void split_name(struct tp_jit_names *names, struct tp_code_change *load)
{
    const char *rest = load->name;
    const char *tag = take_spelling(&rest, v8_tags, TP_COUNT_OF(v8_tags));

    if (tag != NULL) {
        const char *tier = take_spelling(&rest, v8_marks, TP_COUNT_OF(v8_marks));

        load->tier = tier != NULL ? tier : "";
        tp_append_string(&names->name, tag);
        read_v8_place(names, rest, load);
    }
    tp_append_string(&names->name, rest);

    size_t size = strlen(rest);

    for (size_t i = 0; i < TP_COUNT_OF(suffixes); i++) {
        size_t suffix_size = strlen(suffixes[i].recorded);

        if (size > suffix_size && tp_equal(rest + size - suffix_size, suffixes[i].recorded)) {
            names->name.size -= suffix_size;
            load->tier = suffixes[i].meaning;
        }
    }
}

void tp_name_code(struct tp_jit_names *names, struct tp_code_change *load, bool show_tier)
{
    names->name.size = 0;
    names->file.size = 0;
    if (load->tier[0] == '\0') {
        split_name(names, load);
        if (!show_tier)
            load->name = tp_buffer_string(&names->name);
    } else if (show_tier) {
        tp_append_format(&names->name, "%s [%s]", load->name, load->tier);
        load->name = tp_buffer_string(&names->name);
    }
}

void tp_jit_names_deinit(struct tp_jit_names *names)
{
    tp_buffer_deinit(&names->name);
    tp_buffer_deinit(&names->file);
}

/* Some runtimes put more between the number and the ending. */
static int32_t pid_in_name(const char *path, const char *prefix, const char *ending)
{
    const char *name = tp_base_name(path);

    if (!tp_starts_with(name, prefix) || strstr(name, ending) == NULL)
        return 0;

    long pid = strtol(name + strlen(prefix), NULL, 10);

    return pid > 0 && pid <= INT32_MAX ? (int32_t)pid : 0;
}

int32_t tp_jitdump_pid(const char *path)
{
    return pid_in_name(path, "jit-", ".dump");
}

int32_t tp_own_pid_in(const char *path)
{
    return strstr(path, "/hsperfdata_") != NULL ? pid_in_name(path, "", "") : tp_jitdump_pid(path);
}

int32_t tp_perf_map_pid(const char *path)
{
    return pid_in_name(path, "perf-", ".map");
}
