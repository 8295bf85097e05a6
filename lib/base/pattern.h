/* The regular expressions that options take: POSIX extended, matched anywhere in a name. */
#ifndef TP_BASE_PATTERN_H
#define TP_BASE_PATTERN_H

#include <regex.h>

#include "base/error.h"

/* `option` has no dashes. On success, release the result with regfree(). */
TP_MUST_USE bool tp_compile_pattern(regex_t *regex, const char *option, const char *expression,
                                    struct tp_error *err);

#endif
