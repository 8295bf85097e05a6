/* ETM packets, their decoder, and the stacks that are rebuilt from its ranges.
 *
 * The input is a byte for the profile, six 32-bit registers, the code, and then the trace in parts,
 * between which it may break off. */
#include "harness/tools.h"
#include "stream/records.h"

enum { CODE_ADDRESS = 0x1000, PROFILES = 3, OLDEST_ARCHITECTURE = 7, LISTS_ONE_IN = 16 };

static struct tp_bytes take_bytes(struct tp_cursor *input)
{
    struct tp_cursor part = fuzz_take_part(input);

    return (struct tp_bytes){part.next, part.left};
}

static uint32_t define_unit(struct tp_writer *out, struct tp_cursor *input)
{
    uint8_t core = tp_u8(input);
    struct tp_etm_configuration unit = {
        .set_id = 1,
        .profile = core % PROFILES,
        .arch_version = OLDEST_ARCHITECTURE + core / PROFILES % 3,
    };

    unit.trcconfigr = tp_u32(input);
    unit.trcidr0 = tp_u32(input);
    unit.trcidr1 = tp_u32(input);
    unit.trcidr2 = tp_u32(input);
    unit.trcidr8 = tp_u32(input);
    unit.trcdevarch = tp_u32(input);
    return tp_define_etm_configuration(out, &unit);
}

static bool write_trace(struct tp_input *input, struct tp_error *err TP_UNUSED)
{
    struct tp_cursor rest = tp_source_peek(input->source, SIZE_MAX);
    struct tp_writer *out = tp_input_begin(input, (struct tp_header){.source = "etm"});
    struct tp_etm_chunk chunk = {.configuration = define_unit(out, &rest)};
    struct tp_etm_data data = {.chunk = tp_define_etm_chunk(out, &chunk)};

    tp_put_etm_image(out, &(struct tp_etm_image){
                              .set_id = 1, .start = CODE_ADDRESS, .bytes = take_bytes(&rest)});
    while (rest.left > 0) {
        data.bytes = take_bytes(&rest);
        data.then = data.bytes.count > 0 ? TP_ETM_DATA_MORE : TP_ETM_DATA_BARRIER;
        if (rest.left == 0)
            data.then = TP_ETM_DATA_LAST;
        tp_put_etm_data(out, &data);
    }
    return true;
}

void fuzz(struct tp_cursor input)
{
    /* A row for each instruction makes a run several times slower. */
    const char *options = input.left % LISTS_ONE_IN == 0 ? "--instructions" : "--summary";

    if (fuzz_tokenize(write_trace, input, FUZZ_STREAM) && fuzz_filter(etm_decode_main, options))
        FUZZ_CHECK(fuzz_filter(frame_intern_main, "--totals"));
}
