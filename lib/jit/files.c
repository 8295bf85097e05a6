#include "jit/files.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "stream/records.h"

static const struct tp_cause unreadable = {
    .name = "jit_unreadable_file",
    .severity = TP_WARNING,
    .message = "jitdumps and perf maps that could not be read",
};

/* Takes over `path`, and opens it unless *found is set already. */
static void try_path(struct tp_source **found, char *path)
{
    int fd = *found == NULL ? tp_open_regular(path) : -1;

    if (fd >= 0)
        *found = tp_source_from_fd(fd, path);
    free(path);
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;

    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

struct tp_source *tp_find_jit_file(const struct tp_stream *stream, const struct tp_strings *symfs,
                                   int32_t pid, const char *path)
{
    const char *recording = stream->header.input;
    int folder_size = (int)(tp_base_name(recording) - recording);
    const char *below_root = path + (path[0] == '/');
    const char *name = tp_base_name(path);
    char *beside = tp_format("%.*s%s", folder_size, recording, name);
    struct tp_source *found = NULL;

    for (size_t i = 0; i < symfs->count; i++) {
        try_path(&found, tp_format("%s/%s", symfs->items[i], below_root));
        try_path(&found, tp_format("%s/%s", symfs->items[i], name));
        try_path(&found, tp_format("%s/%s", symfs->items[i], beside));
    }
    /* --list-needed prints the name that is opened, and the recorded one holds in any folder. */
    if (!is_same_file(beside, path))
        try_path(&found, tp_strdup(beside));
    try_path(&found, tp_strdup(path));
    try_path(&found, tp_format("/proc/%" PRId32 "/root/%s", pid, below_root));
    free(beside);
    return found;
}

void tp_note_needed_file(struct tp_stream *stream, const char *path)
{
    tp_put_fact(stream->out, &(struct tp_fact){.key = "needed_file", .value = path});
}

void tp_count_unreadable(struct tp_stream *stream, const char *path, const char *cause)
{
    tp_lose_because(&stream->losses, &unreadable, 1, "%s: %s", path, cause);
}

bool tp_may_be_live(const struct tp_stream *stream)
{
    struct stat status;

    return tp_equal(stream->header.input, "stdin") || stat(stream->header.input, &status) != 0 ||
           !S_ISREG(status.st_mode);
}
