#include "binary/given_places.h"

#include <sys/stat.h>

#include "binary/binary.h"

static struct tp_given_places in_use;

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

void tp_use_places(struct tp_given_places places)
{
    in_use = places;
}

const struct tp_given_places *tp_given_places(void)
{
    return &in_use;
}

bool tp_check_given_places(struct tp_error *err)
{
    struct stat status;

    for (size_t i = 0; i < in_use.symfs.count; i++) {
        if (stat(in_use.symfs.items[i], &status) != 0)
            return tp_fail_errno(err, in_use.symfs.items[i], "cannot search");
        if (!S_ISDIR(status.st_mode))
            return tp_fail_in(err, in_use.symfs.items[i], "--symfs takes a folder");
    }
    if (in_use.vmlinux == NULL)
        return true;
    if (stat(in_use.vmlinux, &status) != 0)
        return tp_fail_errno(err, in_use.vmlinux, "cannot open");

    struct tp_binary *vmlinux = tp_binary_open(in_use.vmlinux, (struct tp_member){0});

    if (vmlinux == NULL)
        return tp_fail_in(err, in_use.vmlinux,
                          "not an ELF file; a vmlinuz is compressed and has no symbols");
    tp_binary_close(vmlinux);
    return true;
}
