/* Finds the binary that a mapping names, and its debug information. docs/symbols.md lists the
 * places. Each answer is kept until tp_release_binaries(), so asking again costs one hash. */
#ifndef TP_SYMBOLS_FINDER_H
#define TP_SYMBOLS_FINDER_H

#include "stream/records.h"
#include "stream/stream.h"
#include "symbols/places.h"

extern const struct tp_option tp_symfs_options[];   /* --symfs, into tp_symfs */
extern const struct tp_option tp_vmlinux_options[]; /* --vmlinux, into tp_vmlinux */

/* Fails if --symfs names no folder, or --vmlinux no ELF file. */
TP_MUST_USE bool tp_check_given_places(struct tp_error *err);

enum tp_finding {
    TP_FOUND,
    TP_FOUND_UNCHECKED, /* no build id was recorded */
    TP_NOT_A_FILE,      /* anonymous memory, a heap, a JIT cache */
    TP_NOT_FOUND,
    TP_OTHER_BUILD, /* there was such a file, but of another build id or architecture */
};

struct tp_found {
    enum tp_finding finding;
    struct tp_binary *binary; /* with its code; NULL unless found */
};

/* Reads the mapping's name, type, build_id, exact_offset and start_offset, and for the vdso its
 * start. A kernel mapping gives vmlinux. The stream's facts tell what machine it was.
 *
 * For a run-time address in a user mapping, give tp_binary_address_of() the offset
 * `address - mapping->start + mapping->exact_offset - binary->start_offset`. */
struct tp_found tp_find_binary(const struct tp_mapping *mapping, const struct tp_stream *stream);

/* Returns the separate file with the DWARF or the symbol table that was stripped from a binary
 * that tp_find_binary() gave, or NULL. The addresses are the same in both. */
struct tp_binary *tp_find_debug_file(struct tp_binary *binary);

/* The same for a mapping whose binary is missing. */
struct tp_binary *tp_find_lone_debug_file(const struct tp_mapping *mapping);

/* Returns the file that .gnu_debugaltlink names, to which dwz moved part of the DWARF, or NULL. */
struct tp_binary *tp_find_shared_debug_file(struct tp_binary *debug_file);

/* Returns the file that a mapping's name stands for, without " (deleted)" or the member of an APK,
 * or NULL if it is no file. The caller frees it. */
char *tp_mapped_path(const char *name);

/* Tells whether the running kernel is of that release. */
bool tp_is_own_release(const char *release);

/* Closes every binary. Call it from the tool's `cleanup`. */
void tp_release_binaries(void);

#endif
