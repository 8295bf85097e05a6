#include "sources/etm/units.h"

#include <inttypes.h>

#define ETMV3_MAGIC UINT64_C(0x3030303030303030)
#define ETMV4_MAGIC UINT64_C(0x4040404040404040)
#define ETE_MAGIC UINT64_C(0x5050505050505050)

enum { NEWEST_VERSION = 2, VERSION_0_PARAMETERS = 7 };

static uint32_t announced_id(uint64_t announcement)
{
    return tp_bits(announcement, 6, 0);
}

bool tp_etm_units_announce(struct tp_etm_units *units, const struct tp_perf_record *record,
                           struct tp_error *err)
{
    struct tp_cursor body = record->body;
    uint64_t announcement = tp_u64(&body);
    uint64_t earlier = tp_map_get(&units->announced, (uint32_t)record->cpu);

    if (record->cpu < 0 || announced_id(announcement) == 0)
        return true;
    if (tp_bits(announcement, 63, 60) != 0)
        return tp_fail_at(err, record->end_offset,
                          "trace ids are announced in version %u of their record; only 0 is known",
                          tp_bits(announcement, 63, 60));
    if (earlier != 0 && announced_id(earlier) != announced_id(announcement))
        return tp_fail_at(err, record->end_offset, "CPU %d has two trace ids, 0x%x and 0x%x",
                          record->cpu, announced_id(earlier), announced_id(announcement));
    tp_map_set(&units->announced, (uint32_t)record->cpu, announcement);
    return true;
}

static bool read_block(struct tp_cursor *words, uint64_t version, struct tp_etm_configuration *unit,
                       struct tp_error *err)
{
    uint64_t magic = tp_u64(words);

    unit->cpu = (int32_t)tp_u64(words);
    if (magic == ETMV3_MAGIC)
        return tp_fail(err, "this is ETMv3 or PTM trace; only ETMv4 and ETE are read");

    uint64_t count = version == 0 ? VERSION_0_PARAMETERS : tp_u64(words);
    struct tp_cursor parameters =
        tp_take_cursor(words, TP_MIN(count, UINT32_MAX) * sizeof(uint64_t));

    unit->trcconfigr = tp_u64(&parameters);
    unit->trace_id = tp_bits(tp_u64(&parameters), 6, 0);
    unit->trcidr0 = tp_u64(&parameters);
    unit->trcidr1 = tp_u64(&parameters);
    unit->trcidr2 = tp_u64(&parameters);
    unit->trcidr8 = tp_u64(&parameters);
    if (magic == ETE_MAGIC) {
        tp_skip(&parameters, sizeof(uint64_t)); /* TRCAUTHSTATUS */
        unit->trcdevarch = tp_u64(&parameters);
    }
    if (words->overrun || parameters.overrun)
        return tp_fail(err, "the description of the trace units is cut short");
    return magic == ETMV4_MAGIC || magic == ETE_MAGIC ||
           tp_fail(err, "CPU %d has a trace unit of unknown kind 0x%" PRIx64, unit->cpu, magic);
}

static bool add_unit(struct tp_etm_units *units, struct tp_etm_set *set, struct tp_etm_unit unit,
                     struct tp_writer *out, struct tp_error *err)
{
    struct tp_etm_configuration *configuration = &unit.configuration;
    uint64_t announcement = tp_map_get(&units->announced, (uint32_t)configuration->cpu);

    if (announcement != 0)
        configuration->trace_id = announced_id(announcement);
    if (tp_bits(announcement, 59, 56) > 0)
        unit.sink = tp_bits(announcement, 39, 8);
    if (!tp_etm_set_add(set, configuration, out, err))
        return false;
    unit.next_chunk = (struct tp_etm_chunk){.configuration = configuration->id,
                                            .trace_id = configuration->trace_id,
                                            .cpu = configuration->cpu};
    TP_PUSH(&units->list, unit);
    tp_map_set(&units->numbers, (uint32_t)configuration->cpu, units->list.count);
    return true;
}

bool tp_etm_units_read(struct tp_etm_units *units, const struct tp_perf_record *record,
                       struct tp_writer *out, struct tp_error *err)
{
    struct tp_cursor words = record->body;

    tp_skip(&words, sizeof(uint64_t)); /* the kind */

    uint64_t version = tp_u64(&words);
    uint32_t cpu_count = (uint32_t)tp_u64(&words);
    struct tp_etm_set set = {0};
    bool ok = version <= NEWEST_VERSION ||
              tp_fail(err, "the ETM header has version %" PRIu64 "; only 0 to %d are known",
                      version, NEWEST_VERSION);

    tp_skip(&words, sizeof(uint64_t)); /* each AUX record tells of overwrite mode too */
    units->list.count = 0;
    tp_map_deinit(&units->numbers);
    for (uint32_t i = 0; ok && i < cpu_count; i++) {
        struct tp_etm_unit unit = {0};

        ok = read_block(&words, version, &unit.configuration, err) &&
             add_unit(units, &set, unit, out, err);
    }
    tp_map_deinit(&set.cpus);
    if (!ok)
        tp_error_at(err, record->end_offset);
    return ok;
}

struct tp_etm_unit *tp_etm_unit_of(const struct tp_etm_units *units, int32_t cpu)
{
    uint64_t number = cpu < 0 ? units->list.count > 0 : tp_map_get(&units->numbers, (uint32_t)cpu);

    return number != 0 ? &units->list.items[number - 1] : NULL;
}

bool tp_etm_unit_reaches(const struct tp_etm_units *units, const struct tp_etm_unit *unit,
                         int32_t cpu)
{
    /* A unit whose id was never announced never traced, and another may have been given that id. */
    if (units->announced.count > 0 &&
        tp_map_get(&units->announced, (uint32_t)unit->configuration.cpu) == 0)
        return false;
    return cpu < 0 || unit->sink == tp_etm_unit_of(units, cpu)->sink;
}

void tp_etm_start_session(struct tp_etm_unit *unit, uint64_t time, struct tp_writer *out)
{
    struct tp_etm_session session = {.configuration = unit->configuration.id,
                                     .start_ts = (int64_t)time};

    unit->next_chunk.session = tp_define_etm_session(out, &session);
    unit->next_chunk.chunk_set_id = 0;
}

void tp_etm_units_deinit(struct tp_etm_units *units)
{
    free(units->list.items);
    tp_map_deinit(&units->numbers);
    tp_map_deinit(&units->announced);
}
