/* The two halves of the profile in a page, which page/profile.js reads. */
#ifndef TP_SINKS_FLAME_PAGE_H
#define TP_SINKS_FLAME_PAGE_H

#include "sinks/flame/palette.h"

/* Writes a script element with the JSON that describes the profile. */
void tp_write_page_about(const struct tp_flame *flame, const struct tp_palette *palette,
                         FILE *file);

/* Writes a script element for each long array. It holds base64 of zlib of the items. A number is
 * LEB128, an amount is a little-endian double, and a text ends in a newline. */
void tp_write_page_columns(const struct tp_flame *flame, const struct tp_palette *palette,
                           FILE *file);

#endif
