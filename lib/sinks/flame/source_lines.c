/* Embeds the text of the source lines that have weight, and nothing else of their files. */
#include "base/text.h"
#include "sinks/common/source_text.h"
#include "sinks/flame/flame.h"

static const struct tp_cause source_not_found = {
    .name = "flame_source_not_found",
    .severity = TP_NOTE,
    .message = "{#source file} {was|were} not found, such as {detail}. Use --source-dir.",
};

struct wanted_line {
    const struct tp_flame_line *line;
    uint32_t id;
};

static int compare_files(const void *left, const void *right)
{
    const struct wanted_line *a = left, *b = right;

    return tp_compare_texts(a->line->file, b->line->file);
}

void tp_flame_embed_source(struct tp_flame *flame, const struct tp_strings *folders,
                           struct tp_losses *losses)
{
    size_t count = flame->lines.keys.count;
    struct wanted_line *wanted = tp_alloc(count, sizeof *wanted);
    struct tp_source_text text = {0};

    for (uint32_t id = 1; id <= count; id++)
        wanted[id - 1] = (struct wanted_line){tp_interned(&flame->lines, id), id};
    tp_sort(wanted, count, sizeof *wanted, compare_files);

    TP_EXTEND(&flame->line_texts, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct tp_flame_line *line = wanted[i].line;

        if (i == 0 || line->file != wanted[i - 1].line->file) {
            tp_source_text_deinit(&text);
            if (!tp_read_source_text(&text, line->file, folders))
                tp_lose_because(losses, &source_not_found, 1, "%s", line->file);
        }
        if (line->number <= text.lines.count) {
            const char *code = text.lines.items[line->number - 1];

            flame->line_texts.items[wanted[i].id] =
                tp_intern_string(&flame->strings, code + strspn(code, " "));
        }
    }
    tp_source_text_deinit(&text);
    free(wanted);
}
