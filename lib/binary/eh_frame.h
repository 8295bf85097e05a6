/* Finds where a function starts from its call frame information, which stripping leaves. */
#ifndef TP_BINARY_EH_FRAME_H
#define TP_BINARY_EH_FRAME_H

#include "binary/binary.h"

struct tp_eh_frame *tp_eh_frame_open(const struct tp_binary *binary);
void tp_eh_frame_close(struct tp_eh_frame *frames);

/* Fails unless .eh_frame describes a function at `address`. */
TP_MUST_USE bool tp_eh_frame_function(struct tp_eh_frame *frames, uint64_t address,
                                      uint64_t *start);

#endif
