/* MiniDebugInfo: an ELF image, compressed with xz, in the section .gnu_debugdata. Its .symtab has
 * what .dynsym lacks. */
#ifndef TP_BINARY_MINI_DEBUG_INFO_H
#define TP_BINARY_MINI_DEBUG_INFO_H

#include "binary/binary.h"

/* Returns the image, which the caller closes, or NULL. One that is too large sets the binary's
 * `passed_limit`. */
struct tp_binary *tp_open_mini_debug_info(struct tp_binary *binary);

#endif
