/* GNU build ids, as lower-case hex. */
#ifndef TP_BINARY_BUILD_ID_H
#define TP_BINARY_BUILD_ID_H

#include "base/cursor.h"

enum { TP_BUILD_ID_FOLDER_DIGITS = 2 }; /* the `ab` of .build-id/ab/cdef */

/* Returns the GNU build id among ELF notes as hex, or "". The caller frees it. */
char *tp_build_id_in_notes(struct tp_cursor notes);

/* Compares ids in hex. perf pads a short id with zeros to 20 bytes, and cuts a longer one. */
bool tp_build_id_matches(const char *recorded, const char *actual);

/* Tells whether an id was recorded at all: it is neither empty nor all zeros. */
bool tp_is_build_id(const char *recorded);

/* Tells whether a build id from a trace is fit to be part of a path or a URL. */
bool tp_is_hex_id(const char *build_id);

/* Returns the length of an id without the zeros that perf pads a short one with. */
size_t tp_unpadded_length(const char *build_id);

#endif
