/* Two small formats of lines: folded stacks and kallsyms. */
#include "binary/kallsyms.h"
#include "harness/harness.h"
#include "sources/folded/tokenize.h"

/* The seeds have their symbols here. */
#define KERNEL 0xffff800000000000

enum { SCALE = 1000, LOOKUPS = 16, BYTES_APART = 0x18 };

static bool tokenize_folded(struct tp_input *input, struct tp_error *err)
{
    return tp_folded_tokenize(input, (struct tp_folded_options){.scale = SCALE}, err);
}

static void look_up(struct tp_kallsyms *kallsyms)
{
    uint64_t text = tp_kallsyms_address_of(kallsyms, "_text");

    for (uint64_t i = 0; i < LOOKUPS; i++) {
        uint64_t address = (i % 2 == 0 ? KERNEL : text) + i * BYTES_APART;
        struct tp_table_symbol symbol = tp_kallsyms_covering(kallsyms, address);

        FUZZ_CHECK(symbol.name == NULL || symbol.start <= address);
        if (symbol.name != NULL)
            fuzz_read_string(symbol.name);
    }
}

void fuzz(struct tp_cursor input)
{
    struct tp_source *source = tp_source_from_memory(input.next, input.left, SIZE_MAX);
    struct tp_kallsyms read = {0};
    struct tp_kallsyms borrowed = {0};
    struct tp_error err = {0};

    fuzz_tokenize(tokenize_folded, input, NULL);
    if (tp_kallsyms_read(&read, source, &err))
        look_up(&read);
    if (tp_kallsyms_borrow(&borrowed, input))
        look_up(&borrowed);
    tp_kallsyms_deinit(&borrowed);
    tp_kallsyms_deinit(&read);
    tp_source_close(source);
}
