#include "sources/etm/folder.h"

#include "base/file.h"
#include "base/text.h"
#include "sources/etm/configuration.h"

enum { DEFAULT_TRCIDR1 = 0x4100f403, DEFAULT_ETE_TRCDEVARCH = 0x47705a13 };

static const struct tp_cause missing_device = {
    .name = "etm_missing_device",
    .severity = TP_NOTE,
    .message = "{#device} that the snapshot lists {has|have} no file, such as {detail}.",
};

int tp_etm_open_in(struct tp_etm_folder *folder, const char *name)
{
    free(folder->last_path);
    folder->last_path = name[0] == '/' ? tp_strdup(name) : tp_format("%s/%s", folder->path, name);
    return tp_open_regular(folder->last_path);
}

bool tp_etm_folder_read(struct tp_etm_folder *folder, struct tp_losses *losses,
                        struct tp_error *err)
{
    int fd = tp_etm_open_in(folder, TP_SNAPSHOT_INDEX);

    if (fd < 0)
        return tp_fail(err, "not a trace snapshot: the folder has no readable " TP_SNAPSHOT_INDEX);
    if (!tp_ini_read(&folder->index, fd, folder->last_path, losses, err))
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
        if (!tp_ini_read(&TP_LAST(&folder->devices), fd, folder->last_path, losses, err))
            return false;
    }

    const char *metadata = tp_ini_text(&folder->index, "trace", "metadata");

    if (metadata[0] == '\0')
        return tp_fail_in(err, folder->index.path, "it has no trace: [trace] names no metadata");
    fd = tp_etm_open_in(folder, metadata);
    if (fd < 0)
        return tp_fail_errno(err, folder->last_path, "cannot open");
    return tp_ini_read(&folder->trace, fd, folder->last_path, losses, err);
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

/* Sets the profile and the architecture from a type such as Cortex-M7 or ARMv7-R. */
static void describe_core(const char *type, struct tp_etm_configuration *unit)
{
    static const char *const armv7_cores[] = {"Cortex-M3", "Cortex-M4", "Cortex-M7", "Cortex-R4",
                                              "Cortex-R5", "Cortex-R7", "Cortex-R8"};
    const char *dash = strchr(type, '-');

    if (dash != NULL && tp_ini_starts_with(dash, "-M"))
        unit->profile = TP_ETM_CONFIGURATION_CORTEX_M;
    else if (dash != NULL && tp_ini_starts_with(dash, "-R"))
        unit->profile = TP_ETM_CONFIGURATION_CORTEX_R;
    if (tp_ini_starts_with(type, "ARMv7"))
        unit->arch_version = 7;
    for (size_t i = 0; i < TP_COUNT_OF(armv7_cores); i++)
        if (tp_ini_same(type, armv7_cores[i]))
            unit->arch_version = 7;
}

bool tp_etm_describe_unit(const struct tp_ini *source, const struct tp_ini *core,
                          struct tp_etm_configuration *unit, struct tp_error *err)
{
    uint64_t trace_id = 0;
    const struct {
        const char *name;
        uint64_t *value;
        bool required;
    } registers[] = {
        {"TRCCONFIGR", &unit->trcconfigr, true},  {"TRCTRACEIDR", &trace_id, true},
        {"TRCIDR0", &unit->trcidr0, true},        {"TRCIDR1", &unit->trcidr1, false},
        {"TRCIDR2", &unit->trcidr2, true},        {"TRCIDR8", &unit->trcidr8, false},
        {"TRCDEVARCH", &unit->trcdevarch, false},
    };

    if (core != NULL)
        describe_core(tp_ini_text(core, "device", "type"), unit);
    unit->trcidr1 = DEFAULT_TRCIDR1;
    if (tp_ini_starts_with(tp_ini_text(source, "device", "type"), "ETE"))
        unit->trcdevarch = DEFAULT_ETE_TRCDEVARCH;
    for (size_t i = 0; i < TP_COUNT_OF(registers); i++) {
        const struct tp_ini_entry *entry = tp_ini_find(source, "regs", registers[i].name);

        if (entry == NULL && registers[i].required)
            return tp_fail_in(err, source->path, "[regs] lacks %s", registers[i].name);
        if (!tp_ini_number(source, entry, registers[i].value, err))
            return false;
    }
    unit->trace_id = tp_bits(trace_id, 6, 0);
    return true;
}

void tp_etm_folder_deinit(struct tp_etm_folder *folder)
{
    for (size_t i = 0; i < folder->devices.count; i++)
        tp_ini_deinit(&folder->devices.items[i]);
    free(folder->devices.items);
    tp_ini_deinit(&folder->trace);
    tp_ini_deinit(&folder->index);
    free(folder->last_path);
}
