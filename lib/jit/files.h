/* Finds the jitdumps and perf maps that a recording speaks of. */
#ifndef TP_JIT_FILES_H
#define TP_JIT_FILES_H

#include "base/source.h"
#include "stream/stream.h"
#include "tool/options.h"

/* Opens the file that process `pid` knew as `path`, or returns NULL. It tries each of `symfs`, by
 * path and by base name, then the recording's folder, the path itself, and the process's root. */
struct tp_source *tp_find_jit_file(const struct tp_stream *stream, const struct tp_strings *symfs,
                                   int32_t pid, const char *path);

/* Writes the fact that `tracepipe --list-needed` prints. */
void tp_note_needed_file(struct tp_stream *stream, const char *path);

void tp_count_unreadable(struct tp_stream *stream, const char *path, const char *cause);

/* Tells whether the recorder may still be running, and so the runtimes too. */
bool tp_may_be_live(const struct tp_stream *stream);

#endif
