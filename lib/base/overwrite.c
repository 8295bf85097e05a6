#include "base/overwrite.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"

#define VARIABLE "TRACEPIPE_REPLACED_FILES"

/* A file's device and inode, in brackets, so that one can be sought in a row of them. */
struct identity {
    char text[sizeof "[ffffffffffffffff:ffffffffffffffff]"];
};

static struct tp_error conflict;

static struct identity identity_of(const struct stat *file)
{
    struct identity identity;

    snprintf(identity.text, sizeof identity.text, "[%" PRIx64 ":%" PRIx64 "]",
             (uint64_t)file->st_dev, (uint64_t)file->st_ino);
    return identity;
}

static const char *announced(void)
{
    const char *identities = getenv(VARIABLE);

    return identities != NULL ? identities : "";
}

void tp_announce_replaced_path(const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0)
        return;

    char *identities = tp_format("%s%s", announced(), identity_of(&file).text);

    if (setenv(VARIABLE, identities, true) != 0)
        tp_out_of_memory();
    free(identities);
}

void tp_note_read_file(const char *path, const struct stat *file)
{
    if (strstr(announced(), identity_of(file).text) != NULL)
        tp_fail_in(&conflict, path, TP_OUTPUT_IS_INPUT_TEXT);
}

bool tp_check_nothing_read_is_replaced(struct tp_error *err)
{
    if (conflict.cause[0] == '\0')
        return true;
    *err = conflict;
    return false;
}
