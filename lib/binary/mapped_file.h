/* Files that are read in place. */
#ifndef TP_BINARY_MAPPED_FILE_H
#define TP_BINARY_MAPPED_FILE_H

#include "base/cursor.h"

/* Maps a private copy of a regular file. The cursor is empty if that fails. If the file shrinks
 * and the lost part is then read, the process says so and dies of SIGBUS. */
struct tp_cursor tp_map_file(const char *path);
void tp_unmap_file(struct tp_cursor file);

#endif
