#include "binary/given_places.h"

#include <sys/stat.h>

#include "binary/binary.h"

const struct tp_option tp_symfs_options[] = {
    {.spec = &tp_symfs_option, TP_FIELD(struct tp_given_places, symfs)},
    {0},
};

const struct tp_option tp_vmlinux_options[] = {
    {.spec = &tp_vmlinux_option, TP_FIELD(struct tp_given_places, vmlinux)},
    {0},
};

const struct tp_option tp_kallsyms_options[] = {
    {.spec = &tp_kallsyms_option, TP_FIELD(struct tp_given_places, kallsyms)},
    {0},
};

bool tp_check_given_places(const struct tp_given_places *given, struct tp_error *err)
{
    struct stat status;

    for (size_t i = 0; i < given->symfs.count; i++) {
        if (stat(given->symfs.items[i], &status) != 0)
            return tp_fail_errno(err, given->symfs.items[i], "cannot search");
        if (!S_ISDIR(status.st_mode))
            return tp_fail_in(err, given->symfs.items[i], "--symfs takes a folder");
    }
    if (given->vmlinux == NULL)
        return true;
    if (stat(given->vmlinux, &status) != 0)
        return tp_fail_errno(err, given->vmlinux, "cannot open");

    struct tp_binary *vmlinux = tp_binary_open(given->vmlinux, (struct tp_member){0});

    if (vmlinux == NULL)
        return tp_fail_in(err, given->vmlinux,
                          "not an ELF file; a vmlinuz is compressed and has no symbols");
    tp_binary_close(vmlinux);
    return true;
}
