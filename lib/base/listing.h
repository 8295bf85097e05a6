/* Names in a message, where only a few have room: "a, b, c, d, e and 2 more". */
#ifndef TP_BASE_LISTING_H
#define TP_BASE_LISTING_H

#include <stdbool.h>

#include "base/buffer.h"

/* Zeroed is empty. Release `text` after use. */
struct tp_listing {
    struct tp_buffer text;
    size_t count;
};

/* Returns true if the name is shown. More about it can then be appended to `text`. */
bool tp_list_name(struct tp_listing *listing, const char *name);

/* Ends the list, and returns its text. */
const char *tp_end_listing(struct tp_listing *listing);

#endif
