/* Trace snapshots: their INI files, and the frames of their buffers. Each part is a file. */
#include "sources/etm/snapshot.h"
#include "harness/harness.h"

static bool tokenize(struct tp_input *input, struct tp_error *err)
{
    return tp_tokenize_snapshot(input, ".", NULL, err);
}

void fuzz(struct tp_cursor input)
{
    static const char *const files[] = {"snapshot.ini", "trace.ini", "cpu0.ini", "etm0.ini",
                                        "cpu1.ini",     "etm1.ini",  "1000.bin", "trace.bin"};
    struct tp_cursor rest = input;

    for (size_t i = 0; i < TP_COUNT_OF(files); i++)
        fuzz_write_file(files[i], fuzz_take_part(&rest));
    fuzz_tokenize(tokenize, input, NULL);
}
