/* KASLR puts the kernel at a random address on each boot. A recording tells where by giving the
 * address of one reference symbol, usually _text. */
#ifndef TP_BINARY_KASLR_H
#define TP_BINARY_KASLR_H

#include "binary/finder.h"

#define TP_KERNEL_SYMBOL_FACT "kernel_symbol" /* the name of the reference symbol */

/* Returns what to add to a recorded address, for an image or a list that has that symbol at
 * `symbol_address`. That is 0 if either address of the symbol is unknown. */
uint64_t tp_kernel_shift_to(const struct tp_stream *stream, uint64_t symbol_address);

/* The recorded kernel's image, and how far from its link addresses that boot put it. */
struct tp_kernel_image {
    const struct tp_binary *vmlinux; /* from tp_find_binary(); NULL if it was not found */
    uint64_t shift;
};

struct tp_kernel_image tp_find_kernel_image(struct tp_finder *finder,
                                            const struct tp_stream *stream,
                                            const struct tp_mapping *mapping);

#endif
