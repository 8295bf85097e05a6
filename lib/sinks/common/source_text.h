/* The text of a source file that a profile names. */
#ifndef TP_SINKS_COMMON_SOURCE_TEXT_H
#define TP_SINKS_COMMON_SOURCE_TEXT_H

#include "base/arena.h"
#include "cli/options.h"

struct tp_source_text {
    TP_VEC(const char *) lines; /* line 1 is at index 0; printable, with tabs expanded */
    struct tp_arena arena;
};

/* Fills a zeroed *text, or returns false if the file is not found or is not text. Under each of
 * `folders` it tries `path` and its ever shorter ends. Last, it tries `path` itself. */
bool tp_read_source_text(struct tp_source_text *text, const char *path,
                         const struct tp_strings *folders);

/* Leaves it empty and usable. */
void tp_source_text_deinit(struct tp_source_text *text);

#endif
