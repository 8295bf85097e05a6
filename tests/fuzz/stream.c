/* Record streams. The first byte picks the filter or sink that reads the rest. */
#include "harness/tools.h"

void fuzz(struct tp_cursor input)
{
    uint8_t choice = tp_u8(&input);

    fuzz_write_file(FUZZ_STREAM, input);
    fuzz_any_tool(choice);
}
