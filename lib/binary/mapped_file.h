/* Files that are read in place.
 *
 * Touching one byte of a mapping makes 64 KiB or more resident, so a few thousand scattered names
 * would bring in a whole string table. Such small pieces are copied out with pread() instead. */
#ifndef TP_BINARY_MAPPED_FILE_H
#define TP_BINARY_MAPPED_FILE_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/limits.h"

/* A call of pread() costs ten times as much as a read in place, so smaller tables are not copied.
 */
#define TP_WORTH_COPYING (4 * TP_MIB)

/* Zeroed is no file. */
struct tp_mapped_file {
    struct tp_cursor bytes;
    int fd; /* only a large file stays open; 0 for any other */
};

/* Maps a private copy of a regular file. Its bytes are empty if that fails. If the file shrinks
 * and the lost part is then read, the process says so and dies of SIGBUS. */
struct tp_mapped_file tp_map_file(const char *path);
void tp_unmap_file(struct tp_mapped_file file);

/* The calls below also accept memory that is not part of the file. */

/* As memcpy(), but leaves the pages of `from` alone if it can. */
void tp_copy_mapped(const struct tp_mapped_file *file, void *to, struct tp_cursor from);

/* Returns a copy in `arena`, or `text` itself if it is very long or a copy would save nothing. */
const char *tp_copy_mapped_string(const struct tp_mapped_file *file, const char *text,
                                  struct tp_arena *arena);

/* Gives back the memory of bytes that were only read. They stay readable. */
void tp_release_mapped(const struct tp_mapped_file *file, struct tp_cursor bytes);

#endif
