/* A frame as the functions that are active in it: its own, then those inlined there. */
#ifndef TP_MODEL_FUNCTIONS_H
#define TP_MODEL_FUNCTIONS_H

#include "model/names.h"

struct tp_source_line {
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t start_line; /* where the function is declared */
};

static inline size_t tp_frame_levels(const struct tp_frame *frame)
{
    return 1 + frame->inline_names.count;
}

/* Level 0 is the frame's own function, which is called `name`. */
static inline struct tp_source_line tp_frame_level(const struct tp_frame *frame, const char *name,
                                                   size_t level)
{
    if (level == 0)
        return (struct tp_source_line){name, frame->file, frame->line, frame->start_line};

    size_t i = level - 1;
    const char *inlined = frame->inline_names.items[i];
    struct tp_numbers start_lines = frame->inline_start_lines;

    return (struct tp_source_line){
        .function = inlined[0] != '\0' ? inlined : TP_UNKNOWN_NAME,
        .file = i < frame->inline_files.count ? frame->inline_files.items[i] : "",
        .line = i < frame->inline_lines.count ? (uint32_t)frame->inline_lines.items[i] : 0,
        .start_line = i < start_lines.count ? (uint32_t)start_lines.items[i] : 0,
    };
}

#endif
