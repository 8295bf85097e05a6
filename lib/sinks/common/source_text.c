#include "sinks/common/source_text.h"

#include "base/lines.h"
#include "base/text.h"

enum { TAB_WIDTH = 4 };

static struct tp_source *open_under(const char *folder, const char *path)
{
    struct tp_source *source = NULL;

    for (const char *end = path; source == NULL && end != NULL; end = strchr(end + 1, '/')) {
        char *candidate = tp_format("%s/%s", folder, end);

        source = tp_source_open_regular(candidate);
        free(candidate);
    }
    return source;
}

static void append_expanded(struct tp_buffer *text, char *line)
{
    size_t column = 0;

    while (line != NULL) {
        const char *piece = strsep(&line, "\t");
        size_t start = text->size;

        tp_append_printable(text, piece);
        column += tp_utf8_length(tp_buffer_string(text) + start);
        if (line != NULL) {
            size_t spaces = TAB_WIDTH - column % TAB_WIDTH;

            memset(tp_buffer_extend(text, spaces), ' ', spaces);
            column += spaces;
        }
    }
}

bool tp_read_source_text(struct tp_source_text *text, const char *path,
                         const struct tp_strings *folders)
{
    struct tp_lines lines = {0};
    struct tp_buffer expanded = {0};
    struct tp_error err = {0};

    for (size_t i = 0; *path != '\0' && lines.source == NULL && i < folders->count; i++)
        lines.source = open_under(folders->items[i], path);
    if (lines.source == NULL)
        lines.source = tp_source_open_regular(path);
    if (lines.source == NULL)
        return false;

    for (char *line; (line = tp_next_line(&lines, &err)) != NULL;) {
        expanded.size = 0;
        append_expanded(&expanded, line);
        TP_PUSH(&text->lines, tp_arena_strdup(&text->arena, tp_buffer_string(&expanded)));
    }

    bool is_text = !lines.failed;

    if (!is_text)
        tp_source_text_deinit(text);
    tp_source_close(lines.source);
    tp_lines_deinit(&lines);
    tp_buffer_deinit(&expanded);
    return is_text;
}

void tp_source_text_deinit(struct tp_source_text *text)
{
    free(text->lines.items);
    tp_arena_deinit(&text->arena);
    *text = (struct tp_source_text){0};
}
