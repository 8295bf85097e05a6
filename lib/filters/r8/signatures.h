/* Writes methods as declarations, or as descriptors such as `(La/c;[I)V`, obfuscated or not. */
#ifndef TP_FILTERS_R8_SIGNATURES_H
#define TP_FILTERS_R8_SIGNATURES_H

#include "base/buffer.h"
#include "filters/r8/map.h"

/* Appends the descriptor of a declaration. With a `map`, its classes get their obfuscated names. */
void tp_r8_append_descriptor(struct tp_buffer *text, const struct tp_r8_declaration *declaration,
                             const struct tp_r8_map *map);

/* Appends an obfuscated descriptor with the original names of its classes. */
void tp_r8_append_restored_descriptor(struct tp_buffer *text, const char *descriptor,
                                      const struct tp_r8_map *map);

/* Appends `TYPE CLASS.NAME(TYPE, TYPE)`. With a `map`, the types get their original names. */
void tp_r8_append_declaration(struct tp_buffer *text, const struct tp_r8_declaration *declaration,
                              const struct tp_r8_map *map);

/* Appends `CLASS.NAME`. */
void tp_r8_append_full_name(struct tp_buffer *text, const struct tp_r8_declaration *declaration);

#endif
