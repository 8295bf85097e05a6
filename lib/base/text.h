/* Small questions about strings, and making names from a trace safe to show. */
#ifndef TP_BASE_TEXT_H
#define TP_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

static inline bool tp_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* strcmp() for interned strings, where a tie costs nothing. */
static inline int tp_compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a, b);
}

/* These are inline so that a constant prefix or suffix is measured when compiling. */
static inline bool tp_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool tp_ends_with(const char *text, const char *suffix)
{
    size_t text_size = strlen(text);
    size_t suffix_size = strlen(suffix);

    return text_size >= suffix_size && tp_equal(text + text_size - suffix_size, suffix);
}

/* Finds `word`, in any case, in a list such as "a|b" or "a b". Returns its place from 1, or 0. */
int tp_place_in_list(const char *list, const char *word);

/* Returns what follows the last slash, or all of `path`. */
const char *tp_base_name(const char *path);

/* Removes white space from both ends, in place, and returns the new start. */
char *tp_trim(char *text);

/* Parses all of `text` as an unsigned number in `base`; base 16 may start with 0x. */
TP_MUST_USE bool tp_parse_u64(const char *text, int base, uint64_t *value);

bool tp_is_utf8(const void *text, size_t size);

static inline bool tp_continues_utf8(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* The number of characters in valid UTF-8. */
size_t tp_utf8_length(const char *text);

/* Appends `text` as valid UTF-8: each byte that is not becomes U+FFFD. */
void tp_append_utf8(struct tp_buffer *buffer, const void *text, size_t size);

/* As tp_append_utf8(), and control characters become spaces: one line, safe for a terminal. */
void tp_append_printable(struct tp_buffer *buffer, const char *text);

/* Appends a count with commas: "12,345". */
void tp_append_number(struct tp_buffer *text, uint64_t number);

/* Appends `size` bytes as lower-case hex digits. */
void tp_append_hex(struct tp_buffer *buffer, const void *bytes, size_t size);

/* Appends `size` bytes as base64, with padding. */
void tp_append_base64(struct tp_buffer *buffer, const void *bytes, size_t size);

#endif
