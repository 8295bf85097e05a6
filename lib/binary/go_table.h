/* The table of functions, lines and inlined calls that Go's runtime needs, so stripping leaves it.
 *
 * It starts with a magic number, two zeros, the size of an instruction and that of a word. Words
 * follow: the counts of functions and files, from Go 1.18 the address of the code, and the offsets
 * of five parts: names, each unit's files, file names, values by pc, and functions. The last part
 * starts with a sorted index of (entry, offset) pairs. Go's runtime/symtab.go defines it all. */
#ifndef TP_BINARY_GO_TABLE_H
#define TP_BINARY_GO_TABLE_H

#include "binary/debug_info.h"

/* Returns NULL unless Go 1.16 or later built the binary, which must outlive the result. */
struct tp_go_table *tp_go_table_open(const struct tp_binary *binary);
void tp_go_table_close(struct tp_go_table *table);

/* Returns NULL outside Go's code. */
const char *tp_go_function(const struct tp_go_table *table, uint64_t address);

/* As tp_debug_info_look_up(). */
void tp_go_source(const struct tp_go_table *table, uint64_t address,
                  struct tp_source_places *places);

#endif
