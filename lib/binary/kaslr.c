#include "binary/kaslr.h"

#include "base/text.h"
#include "binary/elf_symbols.h"

uint64_t tp_kernel_shift_to(const struct tp_stream *stream, uint64_t symbol_address)
{
    uint64_t recorded;

    if (!tp_parse_u64(tp_fact(stream, "kernel_symbol_address"), 16, &recorded))
        return 0;
    return recorded != 0 && symbol_address != 0 ? symbol_address - recorded : 0;
}

struct tp_kernel_image tp_find_kernel_image(struct tp_finder *finder,
                                            const struct tp_stream *stream,
                                            const struct tp_mapping *mapping)
{
    struct tp_kernel_image kernel = {tp_find_binary(finder, mapping, stream).binary, 0};
    struct tp_symbol_table symbols = {0};

    if (kernel.vmlinux != NULL && tp_add_elf_symbols(&symbols, NULL, kernel.vmlinux, ".symtab"))
        kernel.shift = -tp_kernel_shift_to(
            stream, tp_symbol_address(&symbols, tp_fact(stream, TP_KERNEL_SYMBOL_FACT)));
    tp_symbol_table_deinit(&symbols);
    return kernel;
}
