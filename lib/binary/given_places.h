/* The options by which a user says where binaries are. */
#ifndef TP_BINARY_GIVEN_PLACES_H
#define TP_BINARY_GIVEN_PLACES_H

#include "cli/options.h"

struct tp_given_places {
    struct tp_strings symfs;
    const char *vmlinux;
    const char *kallsyms;
};

/* Each fills a struct tp_given_places. */
extern const struct tp_option tp_symfs_options[];
extern const struct tp_option tp_vmlinux_options[];
extern const struct tp_option tp_kallsyms_options[];

/* Fails if --symfs names no folder, or --vmlinux no ELF file. */
TP_MUST_USE bool tp_check_given_places(const struct tp_given_places *given, struct tp_error *err);

#endif
