/* Chooses where one recording's kernel symbols come from, and undoes KASLR.
 * docs/symbols.md gives the order. */
#ifndef TP_BINARY_KERNEL_H
#define TP_BINARY_KERNEL_H

#include "binary/image.h"
#include "binary/kallsyms.h"
#include "stream/stream.h"

/* The kallsyms files that have been read, which all streams share. Zeroed is empty. */
struct tp_kallsyms_files {
    struct tp_kallsyms given; /* by --kallsyms */
    struct tp_interner paths;
    TP_VEC(struct tp_kallsyms *) list; /* by the id of the path, less one; NULL if unusable */
};

/* Reads the file that --kallsyms gave, unless `path` is NULL. */
TP_MUST_USE bool tp_read_given_kallsyms(struct tp_kallsyms_files *files, const char *path,
                                        struct tp_error *err);
void tp_kallsyms_files_deinit(struct tp_kallsyms_files *files);

/* Set the first three, and call tp_kernel_restart(). Each source is sought at first use. */
struct tp_kernel {
    struct tp_images *images;
    struct tp_kallsyms_files *files;
    const struct tp_stream *stream;
    struct tp_mapping mapping;
    uint64_t end;            /* of the recorded mapping, or 0; the owner sets it */
    enum tp_finding finding; /* the best outcome so far */

    bool kallsyms_sought;
    struct tp_kallsyms *kallsyms;
    uint64_t kallsyms_shift; /* added to a recorded address */

    bool modules_sought;
    struct tp_kallsyms *modules; /* a list from the recorded boot */

    bool vmlinux_sought;
    struct tp_image *vmlinux;
    uint64_t vmlinux_shift;
};

/* `mapping` is the kernel's, or NULL while the stream has shown none. */
void tp_kernel_restart(struct tp_kernel *kernel, const struct tp_mapping *mapping);

/* Each takes a recorded run-time address. The first two return a symbol, or NULL. */
const char *tp_kernel_symbol(struct tp_kernel *kernel, uint64_t address);
const char *tp_kernel_module_symbol(struct tp_kernel *kernel, const struct tp_mapping *module,
                                    uint64_t address);
void tp_kernel_source(struct tp_kernel *kernel, uint64_t address, struct tp_source_places *places);

#endif
