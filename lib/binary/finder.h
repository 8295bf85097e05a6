/* Finds the binary that a mapping names, and its debug files. docs/symbols.md lists the places.
 * One finder serves all the streams of a run, so that no binary is opened twice. */
#ifndef TP_BINARY_FINDER_H
#define TP_BINARY_FINDER_H

#include "binary/debuginfod.h"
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
    struct tp_binary *binary; /* NULL unless found */
};

/* Options fill `given`; zero the rest. It owns every binary that it returns. */
struct tp_finder {
    struct tp_given_places given;
    struct tp_debuginfod debuginfod;
    struct tp_interner questions;
    TP_VEC(struct tp_finder_answer) answers; /* by the id of the question, less one */
};

/* A kernel mapping gives vmlinux. The stream's facts tell what machine it was, and when.
 *
 * For a run-time address in a user mapping, give tp_binary_address_of() the offset
 * `address - mapping->start + mapping->exact_offset - binary->start_offset`. */
struct tp_found tp_find_binary(struct tp_finder *finder, const struct tp_mapping *mapping,
                               const struct tp_stream *stream);

/* The same, but if the binary is missing, its debug file will do. */
struct tp_found tp_find_binary_or_debug_file(struct tp_finder *finder,
                                             const struct tp_mapping *mapping,
                                             const struct tp_stream *stream);

/* Returns the file with the DWARF or the symbol table that was stripped from a binary, or NULL. The
 * addresses are the same in both. It belongs to `binary`. */
struct tp_binary *tp_find_debug_file(struct tp_finder *finder, struct tp_binary *binary);

/* Returns the file that .gnu_debugaltlink names, to which dwz moved part of the DWARF, or NULL. It
 * belongs to `debug_file`. */
struct tp_binary *tp_find_shared_debug_file(struct tp_finder *finder, struct tp_binary *debug_file);

/* Tells whether the running kernel is of that release. */
bool tp_is_own_release(const char *release);

void tp_finder_deinit(struct tp_finder *finder);

/* Fails if --symfs names no folder, or --vmlinux no ELF file. */
TP_MUST_USE bool tp_check_given_places(const struct tp_given_places *given, struct tp_error *err);

#endif
