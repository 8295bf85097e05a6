/* The values of one repeatable option, as alternatives: extended regular expressions, and ids. */
#ifndef TP_FILTERS_SELECT_PATTERNS_H
#define TP_FILTERS_SELECT_PATTERNS_H

#include <regex.h>

#include "base/error.h"
#include "base/memory.h"

/* Zeroed is an option that was not given, and matches nothing. */
struct tp_patterns {
    TP_VEC(regex_t *) expressions;
    TP_VEC(uint64_t) ids;
    bool matched; /* something has matched so far */
};

/* `option` is for the message. */
TP_MUST_USE bool tp_patterns_add(struct tp_patterns *patterns, const char *option,
                                 const char *expression, struct tp_error *err);
void tp_patterns_deinit(struct tp_patterns *patterns);

static inline bool tp_patterns_given(const struct tp_patterns *patterns)
{
    return patterns->expressions.count + patterns->ids.count > 0;
}

/* An expression may match any part of `text`. */
bool tp_patterns_match(struct tp_patterns *patterns, const char *text);
bool tp_patterns_match_id(struct tp_patterns *patterns, int32_t id);

#endif
