/* Streams a JSON document through yajl, and reports the fields of fields.h.
 *
 * It forgives what writers of traces really do: an array of events that is never closed or that
 * ends in a comma, and values such as NaN. At other damage it stops, and counts the input as cut.
 */
#ifndef TP_SOURCES_CHROME_WALK_H
#define TP_SOURCES_CHROME_WALK_H

#include "base/source.h"
#include "sources/chrome/fields.h"

struct tp_chrome_visitor {
    void *context;

    /* A number or a string, which has no NUL after it. */
    void (*value)(void *context, enum tp_chrome_field field, const char *text, size_t size);

    /* The key of a field that is an `other_member`, before its value. */
    void (*key)(void *context, const char *text, size_t size);

    /* An object. One that is cut has no end. */
    void (*begin)(void *context, enum tp_chrome_field field);
    void (*end)(void *context, enum tp_chrome_field field);
};

/* Fails only past a limit. */
TP_MUST_USE bool tp_chrome_walk(struct tp_source *source, struct tp_chrome_visitor visitor,
                                struct tp_losses *losses, struct tp_error *err);

#endif
