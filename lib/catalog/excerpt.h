/* The first bytes of an input, by which its format is recognised. */
#ifndef TP_CATALOG_EXCERPT_H
#define TP_CATALOG_EXCERPT_H

#include "base/source.h"

struct tp_excerpt {
    struct tp_cursor bytes;

    /* All of those if they are text, or else the whole lines before the first binary byte. Text
     * with damage further on is still text, and its reader can say where the damage is. */
    struct tp_cursor text;
    bool is_binary;
    bool is_cut; /* the text may go on after the excerpt, so its last line may not be whole */
};

/* A control character, other than white space and the escape that starts a colour. */
bool tp_is_binary_byte(uint8_t byte);

/* Peeks at up to `size` bytes. They are valid until the source is next used. */
struct tp_excerpt tp_excerpt_of(struct tp_source *source, size_t size);

/* Takes the next line off `text`, and drops its byte order mark and trailing white space. */
bool tp_take_line(struct tp_cursor *text, struct tp_cursor *line);

/* If a line ends in white space and a number, takes both off. */
bool tp_take_last_number(struct tp_cursor *line);

struct tp_cursor tp_without_trailing(struct tp_cursor text, const char *bytes);

/* A line that starts with `#` is a comment, unless it looks like a stack: `#worker;run 12`. */
bool tp_is_folded_comment(const char *line, size_t size);

static inline bool tp_is_blank_or_comment(struct tp_cursor line)
{
    return line.left == 0 || tp_is_folded_comment((const char *)line.next, line.left);
}

#endif
