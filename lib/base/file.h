/* Helpers over file descriptors. They set errno when they fail. */
#ifndef TP_BASE_FILE_H
#define TP_BASE_FILE_H

#include <signal.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/compiler.h"

/* Both go on after a signal, and wait on a descriptor that its other users have made non-blocking.
 * Reading returns what read() does. */
TP_MUST_USE bool tp_write_all(int fd, const void *bytes, size_t size);
ssize_t tp_read_some(int fd, void *bytes, size_t size);

/* Blocks all signals, so that none kills us between making a temporary file and noting it. */
sigset_t tp_block_signals(void);
void tp_restore_signals(sigset_t previous);

/* Occupies whichever of stdin, stdout and stderr is closed, in a way that still fails when used.
 * Otherwise the next file would take its number, and warnings could land in the output. */
void tp_reserve_standard_descriptors(void);

/* $TMPDIR, or /tmp. */
const char *tp_scratch_folder(void);

/* Returns an unlinked file in tp_scratch_folder(), open for reading and writing, or -1. */
int tp_open_scratch(void);

/* stat(), for an input that the user named: "-" is standard input. */
bool tp_stat_input(const char *path, struct stat *status);

/* Opens a path that came from a trace, for reading. Returns -1 unless it is a regular file, so
 * that no trace can make a tool open a device or wait on a FIFO. */
int tp_open_regular(const char *path);

struct tp_file_state;

/* Calls tp_read_file_state() on a path that tp_open_regular() accepts. */
bool tp_read_path_state(const char *path, struct tp_file_state *state);

#endif
