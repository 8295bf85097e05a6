/* Finds the separate file with the DWARF or the symbol table that was stripped from a binary. The
 * addresses are the same in both. Each function returns NULL if there is no such file. */
#ifndef TP_BINARY_DEBUG_FILE_H
#define TP_BINARY_DEBUG_FILE_H

#include "binary/places.h"

/* The result belongs to `binary`, and has more debug information than that has itself. */
struct tp_binary *tp_find_debug_file(struct tp_binary *binary);

/* The file that .gnu_debugaltlink names, to which dwz moved part of the DWARF. It belongs to
 * `debug_file`. */
struct tp_binary *tp_find_shared_debug_file(struct tp_binary *debug_file);

/* Returns the file of that build with the most debug information, from `places`, which it
 * releases, or from debuginfod. The caller
 * closes it. */
struct tp_binary *tp_open_debug_file(const char *build_id, struct tp_places *places);

#endif
