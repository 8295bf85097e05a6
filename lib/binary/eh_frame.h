/* Where functions start and end, by their call frame information, which stripping leaves. */
#ifndef TP_BINARY_EH_FRAME_H
#define TP_BINARY_EH_FRAME_H

#include "binary/binary.h"
#include "binary/table.h"

/* Adds a symbol with an empty name for each function that .eh_frame describes. */
void tp_add_eh_frame_functions(struct tp_symbol_table *table, const struct tp_binary *binary);

#endif
