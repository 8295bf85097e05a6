/* Tells whether the file at a mapping's path is still the one that was mapped.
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

/* Stores the answer in the mapping, and clears the inode and times that it came from. Mappings of
 * one build are then equal on every machine, so they can be merged. */
void tp_settle_identity(struct tp_mapping *mapping, const struct tp_stream *stream);

#endif
