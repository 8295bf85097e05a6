#include "sources/etm/folder.h"

#include "base/file.h"
#include "sources/etm/snapshot.h"

static const struct tp_cause missing_device = {
    .name = "etm_missing_device",
    .severity = TP_NOTE,
    .message = "devices that the snapshot lists but does not describe",
};

int tp_etm_open_in(struct tp_etm_folder *folder, const char *name)
{
    folder->last_path.size = 0;
    if (name[0] != '/')
        tp_append_format(&folder->last_path, "%s/", folder->path);
    tp_append_string(&folder->last_path, name);
    return tp_open_regular(tp_buffer_string(&folder->last_path));
}

const char *tp_etm_last_path(struct tp_etm_folder *folder)
{
    return tp_buffer_string(&folder->last_path);
}

bool tp_etm_folder_read(struct tp_etm_folder *folder, struct tp_losses *losses,
                        struct tp_error *err)
{
    int fd = tp_etm_open_in(folder, TP_SNAPSHOT_INDEX);

    if (fd < 0)
        return tp_fail(err, "not a trace snapshot: the folder has no readable " TP_SNAPSHOT_INDEX);
    if (!tp_ini_read(&folder->index, fd, tp_etm_last_path(folder), losses, err))
        return false;

    for (size_t i = 0; i < folder->index.count; i++) {
        const struct tp_ini_entry *entry = &folder->index.items[i];

        if (!tp_ini_same(entry->section, "device_list"))
            continue;
        fd = tp_etm_open_in(folder, entry->value);
        if (fd < 0) {
            tp_lose_because(losses, &missing_device, 1, "%s", entry->value);
            continue;
        }
        TP_EXTEND(&folder->devices, folder->devices.count + 1);
        if (!tp_ini_read(&TP_LAST(&folder->devices), fd, tp_etm_last_path(folder), losses, err))
            return false;
    }

    const char *metadata = tp_ini_text(&folder->index, "trace", "metadata");

    if (metadata[0] == '\0')
        return tp_fail_in(err, folder->index.path, "it has no trace: [trace] names no metadata");
    fd = tp_etm_open_in(folder, metadata);
    if (fd < 0)
        return tp_fail_errno(err, tp_etm_last_path(folder), "cannot open");
    return tp_ini_read(&folder->trace, fd, tp_etm_last_path(folder), losses, err);
}

struct tp_etm_device tp_etm_find_device(const struct tp_etm_folder *folder, const char *class,
                                        const char *name)
{
    int32_t number = 0;

    for (size_t i = 0; i < folder->devices.count; i++) {
        const struct tp_ini *device = &folder->devices.items[i];

        if (!tp_ini_same(tp_ini_text(device, "device", "class"), class))
            continue;
        if (tp_ini_same(tp_ini_text(device, "device", "name"), name))
            return (struct tp_etm_device){device, number};
        number++;
    }
    return (struct tp_etm_device){.number = -1};
}

const char *tp_etm_core_name_of(const struct tp_etm_folder *folder, const char *source_name)
{
    for (size_t i = 0; i < folder->trace.count; i++) {
        const struct tp_ini_entry *entry = &folder->trace.items[i];

        if (tp_ini_same(entry->section, "core_trace_sources") &&
            tp_ini_same(entry->value, source_name))
            return entry->key;
    }
    return "";
}

void tp_etm_folder_deinit(struct tp_etm_folder *folder)
{
    for (size_t i = 0; i < folder->devices.count; i++)
        tp_ini_deinit(&folder->devices.items[i]);
    free(folder->devices.items);
    tp_ini_deinit(&folder->trace);
    tp_ini_deinit(&folder->index);
    tp_buffer_deinit(&folder->last_path);
}
