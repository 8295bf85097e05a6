/* The options by which a user says where binaries are. */
#ifndef TP_BINARY_GIVEN_PLACES_H
#define TP_BINARY_GIVEN_PLACES_H

#include "cli/options.h"

extern struct tp_strings tp_symfs;
extern const char *tp_vmlinux;

extern const struct tp_option tp_symfs_options[];   /* --symfs, into tp_symfs */
extern const struct tp_option tp_vmlinux_options[]; /* --vmlinux, into tp_vmlinux */

/* Fails if --symfs names no folder, or --vmlinux no ELF file. */
TP_MUST_USE bool tp_check_given_places(struct tp_error *err);

#endif
