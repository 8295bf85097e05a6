/* The fields that are read here, by their names in Arm's ETMv4 and ETE specifications:
 *
 *   TRCCONFIGR  INSTP0 [2:1], VMID [7], COND [10:8], TS [11], RS [12], VMIDOPT [15], DA, DV [17:16]
 *   TRCIDR0     TRCCCI [7], QSUPP [16:15], TSMARK [23], COMMOPT [29], COMMTRANS [30]
 *   TRCIDR1     TRCARCHMIN [7:4], TRCARCHMAJ [11:8]
 *   TRCIDR2     CIDSIZE [9:5], VMIDSIZE [14:10], CCSIZE [28:25], WFXMODE [31]
 *   TRCIDR8     MAXSPEC, all of it
 *   TRCDEVARCH  ARCHVER [15:12], REVISION [19:16] */
#include "sources/etm/configuration.h"

enum { WAITS_SINCE = 0x43, MARKERS_SINCE = 0x51, SMALLEST_CYCLE_COUNTER = 12 };

static unsigned version_of(const struct tp_etm_configuration *unit)
{
    if (unit->trcdevarch != 0)
        return tp_bits(unit->trcdevarch, 15, 12) << 4 | tp_bits(unit->trcdevarch, 19, 16);
    return tp_bits(unit->trcidr1, 11, 4);
}

/* Returns the name of a kind of trace that is switched on and that we cannot follow, or NULL. */
static const char *unsupported_trace(uint64_t trcconfigr)
{
    if (tp_bits(trcconfigr, 17, 16) != 0)
        return "data trace";
    if (tp_bits(trcconfigr, 2, 1) != 0)
        return "data trace (loads and stores as waypoints)";
    if (tp_bits(trcconfigr, 10, 8) != 0)
        return "conditional instruction trace";
    return NULL;
}

bool tp_etm_features_of(const struct tp_etm_configuration *configuration,
                        struct tp_etm_features *features, struct tp_error *err)
{
    const char *unsupported = unsupported_trace(configuration->trcconfigr);
    unsigned version = version_of(configuration);
    uint64_t idr0 = configuration->trcidr0;
    uint64_t idr2 = configuration->trcidr2;
    bool is_m_profile = configuration->profile == TP_ETM_CONFIGURATION_CORTEX_M;

    if (version >> 4 != 4 && version >> 4 != 5)
        return tp_fail(err, "trace id 0x%x has protocol version %u.%u; only ETMv4 and ETE are read",
                       configuration->trace_id, version >> 4, version & 0xf);
    if (unsupported != NULL)
        return tp_fail(err, "trace id 0x%x has %s, which is not supported; record without it",
                       configuration->trace_id, unsupported);

    *features = (struct tp_etm_features){
        .version = version,
        .max_speculation = (uint32_t)configuration->trcidr8,
        .context_id_bytes = tp_bits(idr2, 9, 5) == 4 ? 4 : 0,
        .vmid_bytes = tp_bits(idr2, 14, 10) <= 4 ? tp_bits(idr2, 14, 10) : 0,
        .cycle_counter_bits = tp_bits(idr2, 28, 25) + SMALLEST_CYCLE_COUNTER,
        .cycle_counts_commit = !(tp_bit(idr0, 29) && tp_bit(idr0, 7)),
        .transaction_start_is_p0 = !tp_bit(idr0, 30),
        .has_q_packets = tp_bits(idr0, 16, 15) != 0,
        .timestamps_need_marker = version >= MARKERS_SINCE && tp_bit(idr0, 23),
        .waits_are_waypoints = version >= WAITS_SINCE && tp_bit(idr2, 31),
        .has_return_stack = tp_bit(configuration->trcconfigr, 12),
        .vmid_is_thread =
            tp_bit(configuration->trcconfigr, 7) || tp_bit(configuration->trcconfigr, 15),
        .is_m_profile = is_m_profile,
        .is_armv7_m = is_m_profile && configuration->arch_version == 7,
    };
    return true;
}

bool tp_etm_set_add(struct tp_etm_set *set, struct tp_etm_configuration *configuration,
                    struct tp_writer *out, struct tp_error *err)
{
    struct tp_etm_features features;

    if (!tp_etm_features_of(configuration, &features, err))
        return false;
    if (configuration->cpu >= 0) {
        if (tp_map_get(&set->cpus, configuration->cpu) != 0)
            return tp_fail(err, "CPU %d has two trace configurations", configuration->cpu);
        tp_map_set(&set->cpus, configuration->cpu, true);
    }
    if (set->id == 0)
        set->id = out->tables[TP_KIND_ETM_CONFIGURATION].defined + 1;
    if (configuration->arch_version == 0)
        configuration->arch_version = features.version >= TP_ETE_VERSION ? 9 : 8;

    configuration->set_id = set->id;
    configuration->major_version = features.version >> 4;
    configuration->minor_version = features.version & 0xf;
    configuration->max_speculation_depth = features.max_speculation;
    configuration->can_count_cycles = tp_bit(configuration->trcidr0, 7);
    configuration->has_timestamps = tp_bit(configuration->trcconfigr, 11);
    configuration->id = tp_define_etm_configuration(out, configuration);
    return true;
}
