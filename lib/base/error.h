/* One error value, filled in where a fault is found and printed once by the tool. */
#ifndef TP_BASE_ERROR_H
#define TP_BASE_ERROR_H

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

/* Zero it before use. */
struct tp_error {
    char file[1024];  /* empty until a caller that knows it calls tp_error_in() */
    char cause[1024]; /* lower case, no full stop; ends with the remedy where one is known */
    bool has_offset;
    uint64_t offset;
};

void tp_error_set(struct tp_error *err, const char *format, ...) TP_PRINTF(2, 3);

/* These add a place to an error, unless it has one already. */
void tp_error_at(struct tp_error *err, uint64_t offset);
void tp_error_in(struct tp_error *err, const char *file);

/* Sets the cause to "ACTION: " and the text of errno. */
void tp_error_set_errno(struct tp_error *err, const char *file, const char *action);

/* Each sets *err and is false, so that a failure reads `return tp_fail(err, ...);`.
 * They are macros so that compilers and analysers see the false. */
#define tp_fail(err, ...) (tp_error_set((err), __VA_ARGS__), tp_false())
#define tp_fail_at(err, offset, ...)                                                               \
    (tp_error_set((err), __VA_ARGS__), tp_error_at((err), (offset)), tp_false())
#define tp_fail_in(err, file, ...)                                                                 \
    (tp_error_set((err), __VA_ARGS__), tp_error_in((err), (file)), tp_false())
#define tp_fail_errno(err, file, action) (tp_error_set_errno((err), (file), (action)), tp_false())

static inline bool tp_false(void)
{
    return false;
}

#endif
