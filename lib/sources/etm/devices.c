#include "sources/etm/devices.h"

#include "sources/etm/configuration.h"

enum { DEFAULT_TRCIDR1 = 0x4100f403, DEFAULT_ETE_TRCDEVARCH = 0x47705a13 };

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

static bool read_registers(const struct tp_ini *source, struct tp_etm_configuration *unit,
                           struct tp_error *err)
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

bool tp_etm_describe_unit(const struct tp_ini *source, const struct tp_ini *core,
                          struct tp_etm_configuration *unit, struct tp_error *err)
{
    if (core != NULL)
        describe_core(tp_ini_text(core, "device", "type"), unit);
    return read_registers(source, unit, err);
}
