/* The --r8-map option: restores the frames of an obfuscated Java or Kotlin program. */
#ifndef TP_FILTERS_R8_FRAMES_H
#define TP_FILTERS_R8_FRAMES_H

#include "cli/options.h"
#include "filters/r8/map.h"
#include "stream/records.h"

struct tp_r8_file {
    const char *path; /* NULL if the option was not given */
    struct tp_r8_map map;
};

extern const struct tp_option tp_r8_options[]; /* they fill a struct tp_r8_file */

/* Reads the file, if there is one. Release its map with tp_r8_map_deinit(). */
TP_MUST_USE bool tp_r8_load(struct tp_r8_file *file, struct tp_losses *losses,
                            struct tp_error *err);

/* One for each stream. Set `file` and zero the rest. */
struct tp_r8_restorer {
    struct tp_r8_file *file;

    uint64_t frames;    /* that were looked up */
    uint64_t listed;    /* the map has their class */
    uint64_t fitting;   /* it has their method too, under another name */
    uint64_t unfitting; /* they look obfuscated, and it has no such method */
    uint64_t ambiguous;
    uint64_t foreign; /* they name another map as theirs */
    struct tp_buffer first_unfitting;

    struct tp_buffer text;
    struct tp_arena arena;
};

/* Changes the frame if the map knows it. What it then points at is good until the next call. */
void tp_r8_restore_frame(struct tp_r8_restorer *restorer, struct tp_frame *frame);

/* Tells how well the map fitted, at the stream's end. */
void tp_r8_report(struct tp_r8_restorer *restorer, struct tp_losses *losses);

void tp_r8_restorer_deinit(struct tp_r8_restorer *restorer);

#endif
