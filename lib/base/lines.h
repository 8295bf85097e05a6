/* Lines of a text file as people save it: LF or CRLF, a UTF-8 byte order mark or none, and a final
 * newline or none. Every text format reads through this. */
#ifndef TP_BASE_LINES_H
#define TP_BASE_LINES_H

#include "base/buffer.h"
#include "base/source.h"

/* Set `source`, and `keeps_returns` if need be, and zero the rest. */
struct tp_lines {
    struct tp_source *source;
    bool keeps_returns; /* a CR inside a line may be part of a name */
    uint64_t number;    /* of the latest line, from 1 */
    bool terminated;    /* the latest line had its newline */
    bool failed;
    struct tp_buffer text;
};

/* Returns the next line without its ending, for the caller to change if it likes, until the next
 * call. Returns NULL at the end; or with `failed` and *err set, for a file that starts as UTF-16 or
 * UTF-32, for a line that ends in CR alone, and for a line over TP_MAX_LINE_BYTES. A zero byte
 * becomes another control character, so that it cannot hide the rest of its line. */
char *tp_next_line(struct tp_lines *lines, struct tp_error *err);

/* Sets *err to "line N: CAUSE", in the source's file, and returns false. */
bool tp_fail_on_line(const struct tp_lines *lines, struct tp_error *err, const char *format, ...)
    TP_PRINTF(3, 4);

/* Moves past a UTF-8 byte order mark, if one is next. */
void tp_skip_byte_order_mark(struct tp_cursor *text);

/* Returns "UTF-16" or "UTF-32" if a file starts like such text, with or without a byte order mark;
 * or NULL. */
const char *tp_wide_encoding_of(struct tp_cursor line);

#define TP_WIDE_TEXT_FORMAT "the text is %s; save it as UTF-8"

void tp_lines_deinit(struct tp_lines *lines);

#endif
