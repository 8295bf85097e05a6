/* Looks up one stream's frames: in the recording's own symbols, the kernel, and the binaries of its
 * mappings. Its strings last as long as the stream, which must keep mappings and events. */
#ifndef TP_FILTERS_SYMBOLIZE_LOOKUP_H
#define TP_FILTERS_SYMBOLIZE_LOOKUP_H

#include "base/ranges.h"
#include "binary/kernel.h"
#include "filters/symbolize/missing.h"

/* The owner passes the stream's rows to `not_found` and `other_build`. */
struct tp_lookup {
    struct tp_stream *stream;
    TP_VEC(struct tp_located) located; /* by mapping */
    struct tp_kernel kernel;

    /* The symbols that the recording itself holds. */
    struct tp_interner recorded_binaries;
    TP_VEC(struct tp_ranges) recorded_ranges; /* by binary: from rel_pc to an index in the names */
    TP_VEC(const char *) recorded_names;

    struct tp_missing not_found;
    struct tp_missing other_build;
    struct tp_interner unchecked;          /* binaries with no recorded build id to check */
    struct tp_interner unchecked_and_used; /* those of them that gave a frame its name */
};

void tp_lookup_init(struct tp_lookup *lookup, struct tp_stream *stream, struct tp_images *images,
                    struct tp_kallsyms_files *files);
void tp_lookup_deinit(struct tp_lookup *lookup);

void tp_lookup_add_mapping(struct tp_lookup *lookup, const struct tp_mapping *mapping);

/* A later symbol takes the addresses that it shares with an earlier one. */
void tp_lookup_add_symbol(struct tp_lookup *lookup, struct tp_symbol symbol);

/* As tp_image_name(). */
void tp_look_up_name(struct tp_lookup *lookup, struct tp_frame *frame);

/* As tp_debug_info_look_up(). */
void tp_look_up_source(struct tp_lookup *lookup, const struct tp_frame *frame,
                       struct tp_source_places *places);

/* Call one of these for each frame that came with no name, once it has been looked up. */
void tp_lookup_count_named(struct tp_lookup *lookup, const struct tp_frame *frame);
void tp_lookup_count_unnamed(struct tp_lookup *lookup, const struct tp_frame *frame);

/* Counts what was missing among the stream's losses. Call it once, at the end. */
void tp_lookup_report(struct tp_lookup *lookup);

#endif
