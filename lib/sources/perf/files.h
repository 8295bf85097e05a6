/* What a recording says about the files that were mapped: their build ids, and the symbols that
 * simpleperf embeds so that a report needs no binaries.
 *
 * Both of simpleperf's features are a list of entries, each after its u32 size. In the newer, an
 * entry is the message of schemas/perf_files.proto. In the older it is: path; u32 type;
 * u64 min_vaddr; u32 n; n times u64 start, u32 size, name; and for an ELF file or a module a
 * u64 base, which the first versions lack.
 *
 * `base` says where `min_vaddr` lies: as a file offset in an ELF file, and as a distance from the
 * start of the mapping in a module. */
#ifndef TP_SOURCES_PERF_FILES_H
#define TP_SOURCES_PERF_FILES_H

#include "base/cursor.h"
#include "base/intern.h"

enum tp_perf_file_type {
    TP_PERF_FILE_KERNEL, /* symbols have run-time addresses */
    TP_PERF_FILE_MODULE,
    TP_PERF_FILE_ELF,
    TP_PERF_FILE_DEX,        /* symbols have file offsets */
    TP_PERF_FILE_SYMBOL_MAP, /* named perf-PID.map; run-time addresses, and no mapping */
    TP_PERF_FILE_UNKNOWN,
};

#define TP_PERF_NO_BASE UINT64_MAX

struct tp_perf_symbol {
    uint64_t start;
    uint64_t size;
    const char *name;
};

struct tp_perf_file {
    const char *path;
    const char *build_id; /* in hex; NULL if unknown */
    bool has_several_ids; /* several files had this path, so no build id is used */

    bool embedded; /* simpleperf has an entry for it, which fills in the next four */
    enum tp_perf_file_type type;
    uint64_t min_vaddr;
    uint64_t base;
    TP_VEC(struct tp_perf_symbol) symbols;

    /* For perf/mappings.c. */
    bool symbols_written;
    uint64_t jit_bias;
};

/* Zeroed is empty. */
struct tp_perf_files {
    struct tp_interner paths;
    TP_VEC(struct tp_perf_file *) list; /* by the id of the path, minus 1 */
    struct tp_arena arena;
};

/* The first returns NULL for a path that is not there; the second adds it. Files never move. */
struct tp_perf_file *tp_perf_find_file(const struct tp_perf_files *files, const char *path);
struct tp_perf_file *tp_perf_file_named(struct tp_perf_files *files, const char *path);

/* Each returns false if it is damaged, and keeps what came before the damage. */
TP_MUST_USE bool tp_perf_read_build_id(struct tp_perf_files *files, uint16_t misc,
                                       struct tp_cursor body);
TP_MUST_USE bool tp_perf_read_files(struct tp_perf_files *files, struct tp_cursor feature,
                                    bool is_protobuf);

void tp_perf_files_deinit(struct tp_perf_files *files);

#endif
