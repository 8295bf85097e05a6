#include "base/pattern.h"

#include <string.h>

/* pprof's users write \d, which regcomp() would quietly take for the letter. */
static bool has_digit_class(const char *expression)
{
    for (const char *at = strchr(expression, '\\'); at != NULL && at[1] != '\0';
         at = strchr(at + 2, '\\')) {
        if (at[1] == 'd' || at[1] == 'D')
            return true;
    }
    return false;
}

bool tp_compile_pattern(regex_t *regex, const char *option, const char *expression,
                        struct tp_error *err)
{
    if (has_digit_class(expression))
        return tp_fail(err,
                       "--%s '%s': POSIX expressions have no \\d or \\D; write [0-9] or [^0-9]",
                       option, expression);

    int status = regcomp(regex, expression, REG_EXTENDED | REG_NOSUB);
    char reason[256];

    if (status == 0)
        return true;
    regerror(status, regex, reason, sizeof reason);
    return tp_fail(err, "--%s '%s': %s", option, expression, reason);
}
