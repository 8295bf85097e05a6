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

/* Binaries are found and opened once for the whole process, so one set of places holds at a time:
 * from this call until tp_release_binaries(). */
void tp_use_places(struct tp_given_places places);
const struct tp_given_places *tp_given_places(void);

/* Fails if --symfs names no folder, or --vmlinux no ELF file. */
TP_MUST_USE bool tp_check_given_places(struct tp_error *err);

#endif
