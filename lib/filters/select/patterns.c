#include "filters/select/patterns.h"

#include "base/pattern.h"

bool tp_patterns_add(struct tp_patterns *patterns, const char *option, const char *expression,
                     struct tp_error *err)
{
    regex_t *regex = TP_NEW(regex_t);

    if (!tp_compile_pattern(regex, option, expression, err)) {
        free(regex);
        return false;
    }
    TP_PUSH(&patterns->expressions, regex);
    return true;
}

void tp_patterns_deinit(struct tp_patterns *patterns)
{
    for (size_t i = 0; i < patterns->expressions.count; i++) {
        regfree(patterns->expressions.items[i]);
        free(patterns->expressions.items[i]);
    }
    free(patterns->expressions.items);
    free(patterns->ids.items);
    *patterns = (struct tp_patterns){0};
}

bool tp_patterns_match(struct tp_patterns *patterns, const char *text)
{
    for (size_t i = 0; i < patterns->expressions.count; i++) {
        if (regexec(patterns->expressions.items[i], text, 0, NULL, 0) == 0) {
            patterns->matched = true;
            return true;
        }
    }
    return false;
}

bool tp_patterns_match_id(struct tp_patterns *patterns, int32_t id)
{
    for (size_t i = 0; i < patterns->ids.count; i++) {
        if (patterns->ids.items[i] == (uint64_t)id) {
            patterns->matched = true;
            return true;
        }
    }
    return false;
}
