#include "binary/given_places.h"

#include <sys/stat.h>

#include "binary/binary.h"

struct tp_strings tp_symfs;
const char *tp_vmlinux;

const struct tp_option tp_symfs_options[] = {
    {"symfs", "DIR",
     "look for the recording's files here first: by recorded path, build id and base name "
     "(repeatable)",
     .list = &tp_symfs},
    {0},
};

const struct tp_option tp_vmlinux_options[] = {
    {"vmlinux", "FILE", "the recorded kernel's ELF image", .text = &tp_vmlinux},
    {0},
};

bool tp_check_given_places(struct tp_error *err)
{
    struct stat status;

    for (size_t i = 0; i < tp_symfs.count; i++) {
        if (stat(tp_symfs.items[i], &status) != 0)
            return tp_fail_errno(err, tp_symfs.items[i], "cannot search");
        if (!S_ISDIR(status.st_mode))
            return tp_fail_in(err, tp_symfs.items[i], "--symfs takes a folder");
    }
    if (tp_vmlinux == NULL)
        return true;
    if (stat(tp_vmlinux, &status) != 0)
        return tp_fail_errno(err, tp_vmlinux, "cannot open");

    struct tp_binary *vmlinux = tp_binary_open(tp_vmlinux, (struct tp_member){0});

    if (vmlinux == NULL)
        return tp_fail_in(err, tp_vmlinux,
                          "not an ELF file; a vmlinuz is packed and has no symbols");
    tp_binary_close(vmlinux);
    return true;
}
