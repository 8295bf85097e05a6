/* JSON lines. The first byte picks a filter or sink, which so gets valid streams of odd rows.
 * Two more parts are files that those may refer to. */
#include "harness/tools.h"
#include "sources/jsonl/load.h"

void fuzz(struct tp_cursor input)
{
    uint8_t choice = tp_u8(&input);
    struct tp_cursor rows = fuzz_take_part(&input);

    fuzz_write_file("binary", fuzz_take_part(&input));
    fuzz_write_file("vmlinux", input);
    if (fuzz_tokenize(tp_load_json_lines, rows, FUZZ_STREAM))
        fuzz_any_tool(choice);
}
