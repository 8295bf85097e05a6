#include "binary/identity.h"

#include <sys/utsname.h>

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"
#include "binary/build_id.h"
#include "model/mapping_name.h"

static bool read_state(const char *mapping_name, struct tp_file_state *file)
{
    char *path = tp_mapped_path(mapping_name);
    bool is_read = path != NULL && tp_read_path_state(path, file);

    free(path);
    return is_read;
}

/* A killed recorder leaves no host name. The device must still agree. */
static bool may_be_own_host(const struct tp_stream *stream)
{
    const char *host = tp_fact(stream, "hostname");
    struct utsname system;

    return host[0] == '\0' || (uname(&system) == 0 && tp_equal(host, system.nodename));
}

static uint64_t time_fact(const struct tp_stream *stream, const char *key)
{
    return strtoull(tp_fact(stream, key), NULL, 10);
}

static bool is_replaced(const struct tp_mapping *mapping, const struct tp_stream *stream,
                        const struct tp_file_state *file)
{
    bool is_deleted = mapping->name[tp_mapped_path_size(mapping->name)] != '\0';
    bool has_generations = mapping->generation != 0 && file->generation != 0;

    if (mapping->inode == 0 || mapping->device != file->device || !may_be_own_host(stream))
        return is_deleted || mapping->contested;
    if (mapping->inode != file->inode)
        return true;

    /* A new file often gets a deleted one's inode, so only the generation can overrule the mark. */
    return has_generations ? mapping->generation != file->generation : is_deleted;
}

/* The inode's own time of change would not do: a new hard link or mode sets it too. */
static bool is_modified(const struct tp_mapping *mapping, const struct tp_stream *stream,
                        const struct tp_file_state *file)
{
    uint64_t mapped_by =
        mapping->mapped_by != 0 ? mapping->mapped_by : time_fact(stream, "recorded_until");

    return mapped_by != 0 && file->modified > mapped_by;
}

static bool changed_while_recording(const struct tp_stream *stream,
                                    const struct tp_file_state *file)
{
    uint64_t from = time_fact(stream, "recorded_from");

    return from != 0 && file->changed >= from &&
           file->changed <= time_fact(stream, "recorded_until");
}

struct tp_identity tp_identify(const struct tp_mapping *mapping, const struct tp_stream *stream)
{
    bool has_id = tp_is_build_id(mapping->build_id);
    struct tp_identity as_recorded = {.build_id = has_id ? mapping->build_id : ""};
    struct tp_file_state file;

    if (has_id && !mapping->id_from_header)
        return as_recorded;
    if (!read_state(mapping->name, &file) ||
        !(is_replaced(mapping, stream, &file) || is_modified(mapping, stream, &file)))
        return as_recorded;

    /* perf reads the header's ids as it ends. If the path had changed by then, the id is that of
     * the successor. */
    if (has_id && !changed_while_recording(stream, &file))
        return as_recorded;
    return (struct tp_identity){.build_id = "", .has_changed = true};
}

void tp_settle_identity(struct tp_mapping *mapping, const struct tp_stream *stream)
{
    struct tp_file_state file;

    if (mapping->name == NULL || mapping->build_id == NULL)
        return;

    bool has_changed = tp_identify(mapping, stream).has_changed;

    if (has_changed)
        mapping->build_id = "";
    mapping->contested = has_changed || (mapping->contested && !read_state(mapping->name, &file));
    mapping->device = mapping->inode = mapping->generation = mapping->mapped_by = 0;
    mapping->id_from_header = false;
}
