/* Weighs the evidence that the file at a mapping's path is no longer the one that was mapped.
 * docs/symbols.md gives the rules. */
#ifndef TP_BINARY_IDENTITY_H
#define TP_BINARY_IDENTITY_H

#include "stream/records.h"
#include "stream/stream.h"

struct tp_identity {
    const char *build_id; /* that of the mapped file; "" if it is not known */
    bool has_changed;     /* there is no id, and the file now at the path must not be used */
};

/* The mapping's name and build id must not be NULL. */
struct tp_identity tp_identify(const struct tp_mapping *mapping, const struct tp_stream *stream);

/* Replaces the evidence in a mapping by the verdict, which needs no facts about the recording and
 * is the same for one build on every machine. */
void tp_settle_identity(struct tp_mapping *mapping, const struct tp_stream *stream);

#endif
