/* Everything that names the code of one binary: its own symbols, its debug file, MiniDebugInfo,
 * Go's table, PLT stubs, .eh_frame and DWARF. Each is read at first use, and serves every stream of
 * the run. */
#ifndef TP_BINARY_IMAGE_H
#define TP_BINARY_IMAGE_H

#include "binary/debug_info.h"
#include "binary/finder.h"
#include "binary/table.h"

/* Options fill `finder.given`; zero the rest. */
struct tp_images {
    struct tp_finder finder;
    TP_VEC(struct tp_image *) list;
};

/* Returns the image of a mapping's binary, or failing that of its debug file alone; or NULL. */
struct tp_image *tp_find_image(struct tp_images *images, const struct tp_mapping *mapping,
                               const struct tp_stream *stream, enum tp_finding *finding);

/* Gives the link-time address for a frame of a user or module mapping. */
TP_MUST_USE bool tp_image_address(const struct tp_image *image, const struct tp_mapping *mapping,
                                  uint64_t rel_pc, uint64_t *address);

struct tp_symbol_table *tp_image_symbols(struct tp_image *image);

/* Gives a frame at `address` its name, still mangled, and its scope. If there is no name, it sets
 * the frame's offset in its function, where that is known. */
void tp_image_name(struct tp_image *image, uint64_t address, struct tp_frame *frame);

/* As tp_debug_info_look_up(). */
void tp_image_source(struct tp_image *image, uint64_t address, struct tp_source_places *places);

/* Tells whether inlined functions have been missed because a .dwo file could not be read. */
bool tp_image_lacks_split_dwarf(const struct tp_image *image);

/* Describes the limit that has kept some debug information from being read, or returns NULL. */
const char *tp_image_passed_limit(const struct tp_image *image);

void tp_images_deinit(struct tp_images *images);

#endif
