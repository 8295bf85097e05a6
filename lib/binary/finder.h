/* Finds the binary that a mapping names. docs/symbols.md lists the places. Each answer is kept,
 * with its binary, until tp_release_binaries(), so no binary is opened twice. */
#ifndef TP_BINARY_FINDER_H
#define TP_BINARY_FINDER_H

#include "binary/places.h"
#include "model/mapping_name.h"
#include "stream/records.h"
#include "stream/stream.h"

enum tp_finding {
    TP_FOUND,
    TP_FOUND_UNCHECKED, /* no build id was recorded */
    TP_NOT_A_FILE,      /* anonymous memory, a heap, a JIT cache */
    TP_NOT_FOUND,
    TP_OTHER_BUILD, /* there was such a file, but of another build id or processor, or changed */
};

struct tp_found {
    enum tp_finding finding;
    struct tp_binary *binary; /* with its code; NULL unless found */
};

/* A kernel mapping gives vmlinux. The stream's facts tell what machine it was, and when.
 *
 * For a run-time address in a user mapping, give tp_binary_address_of() the offset
 * `address - mapping->start + mapping->exact_offset - binary->start_offset`. */
struct tp_found tp_find_binary(const struct tp_mapping *mapping, const struct tp_stream *stream);

/* Returns the debug file for a mapping whose binary is missing, or NULL. */
struct tp_binary *tp_find_lone_debug_file(const struct tp_mapping *mapping,
                                          const struct tp_stream *stream);

/* Tells whether the running kernel is of that release. */
bool tp_is_own_release(const char *release);

/* Closes every binary. Call it from the tool's `cleanup`. */
void tp_release_binaries(void);

#endif
