/* The pieces of C++ and Rust names that make them hard to take apart: brackets and operators. */
#ifndef TP_MODEL_NAME_SYNTAX_H
#define TP_MODEL_NAME_SYNTAX_H

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>

#define TP_ANONYMOUS_NAMESPACE "(anonymous namespace)"

static inline bool tp_is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (uint8_t)character > '~';
}

/* Tells whether `word` is at `at`, a place in `name`, and is not part of a longer word. */
bool tp_is_word_at(const char *name, const char *at, const char *word);

/* Returns the end of the operator's symbol, such as `<<=`, that `text` starts with, or `text`. */
const char *tp_skip_operator_symbol(const char *text);

/* Returns the end of the <>, (), [] or {} that open at `text`, or NULL if they never close. */
const char *tp_skip_brackets(const char *text);

#endif
