/* Source lines and inlined functions from DWARF. Each unit is read at its first use. */
#ifndef TP_BINARY_DEBUG_INFO_H
#define TP_BINARY_DEBUG_INFO_H

#include "binary/binary.h"

/* A function, and the place in it that is running or that calls the next one. */
struct tp_source_place {
    const char *function; /* possibly mangled; "" if unknown */
    const char *file;     /* "" if unknown */
    uint32_t line;
    uint32_t start_line; /* where the function is declared; 0 if unknown */
};

struct tp_source_places {
    struct tp_source_place *items;
    size_t count;
    size_t capacity;
};

/* Returns NULL if `file` has no DWARF that can be read. `shared` is the file that it names in
 * .gnu_debugaltlink, or NULL. Both must outlive the result. */
struct tp_debug_info *tp_debug_info_open(struct tp_binary *file, struct tp_binary *shared);
void tp_debug_info_close(struct tp_debug_info *info);

/* Replaces *places with the functions at `address`, innermost first: the last is the real one, and
 * the others are inlined. There are none if nothing is known. Strings last as long as `info`. */
void tp_debug_info_look_up(struct tp_debug_info *info, uint64_t address,
                           struct tp_source_places *places);

#endif
