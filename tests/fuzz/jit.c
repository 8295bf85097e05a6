/* Jitdumps and perf maps: listed on their own, and then used to name samples. */
#include "harness/tools.h"
#include "sources/jit/tokenize.h"
#include "stream/records.h"

/* The seeds have their code here. */
#define CODE 0x7f0000001000

enum { PID = 42, SAMPLES = 8, NANOSECONDS_APART = 500, BYTES_APART = 5 };

static bool list_code(struct tp_input *input, struct tp_error *err)
{
    return tp_jit_tokenize(input, true, err);
}

static bool write_samples(struct tp_input *input, struct tp_error *err TP_UNUSED)
{
    struct tp_header header = {.source = "perf", .clock = "monotonic", .order = TP_ORDER_GLOBAL};
    struct tp_writer *out = tp_input_begin(input, header);

    for (int64_t i = 0; i < SAMPLES; i++) {
        uint64_t pc = CODE + i * BYTES_APART;

        tp_put_raw_sample(
            out, &(struct tp_raw_sample){.ts = i * NANOSECONDS_APART, .pid = PID, .pcs = {&pc, 1}});
    }
    return true;
}

void fuzz(struct tp_cursor input)
{
    bool is_dump = tp_next_is(&input, "DTiJ") || tp_next_is(&input, "JiTD");

    fuzz_tokenize(list_code, input, NULL);
    fuzz_write_file("log", input);
    if (fuzz_tokenize(write_samples, input, FUZZ_STREAM))
        fuzz_filter(jit_resolve_main, is_dump ? "--jitdump log --keep-code" : "--perf-map 42=log");
}
