/* Binaries, alone or in an APK: symbols, PLT stubs, MiniDebugInfo, .eh_frame, Go's table and DWARF.
 */
#include "binary/apk.h"
#include "binary/debug_info.h"
#include "binary/demangle.h"
#include "binary/eh_frame.h"
#include "binary/elf_symbols.h"
#include "binary/go_table.h"
#include "binary/module.h"
#include "binary/plt.h"
#include "harness/harness.h"

enum { MOST_SECTIONS = 4, LOOKUPS_IN_SECTION = 12, OFFSET_IN_APK = 1000 };

struct readers {
    struct tp_symbol_table symbols;
    struct tp_scopes scopes;
    struct tp_go_table *go_table;
    struct tp_demangler demangler;
    struct tp_plt *plt;
    struct tp_eh_frame *eh_frame;
    struct tp_debug_info *debug_info;
    struct tp_source_places places;
};

static void look_up(struct readers *readers, uint64_t address)
{
    const struct tp_table_symbol *symbol = tp_symbol_covering(&readers->symbols, address);
    const char *name =
        symbol != NULL ? symbol->name : tp_plt_name(readers->plt, &readers->symbols, address);
    uint64_t start;

    FUZZ_CHECK(!tp_eh_frame_function(readers->eh_frame, address, &start) || start <= address);
    FUZZ_CHECK(symbol == NULL || symbol->start <= address);
    if (name != NULL)
        fuzz_read_string(tp_demangle(&readers->demangler, name));
    if (symbol != NULL)
        fuzz_read_string(tp_scope_of(&readers->scopes, &readers->symbols, symbol));
    if (readers->go_table != NULL)
        tp_go_source(readers->go_table, address, &readers->places);
    else if (readers->debug_info != NULL)
        tp_debug_info_look_up(readers->debug_info, address, &readers->places);
    for (size_t i = 0; i < readers->places.count; i++) {
        fuzz_read_string(readers->places.items[i].function);
        fuzz_read_string(readers->places.items[i].file);
    }
}

static void name_code(struct tp_binary *binary)
{
    struct tp_binary *mini = tp_open_mini_debug_info(binary);
    struct readers readers = {.plt = tp_plt_create(binary), .go_table = tp_go_table_open(binary)};
    struct tp_module_section code = {0};

    tp_add_elf_symbols(&readers.symbols, &readers.scopes, mini != NULL ? mini : binary, ".symtab");
    tp_add_elf_symbols(&readers.symbols, &readers.scopes, binary, ".dynsym");
    readers.eh_frame = tp_eh_frame_open(binary);
    readers.debug_info = tp_debug_info_open(binary, NULL);
    for (int i = 0; i < MOST_SECTIONS && tp_next_module_section(binary, &code); i++) {
        for (uint64_t step = 0; step < LOOKUPS_IN_SECTION; step++)
            look_up(&readers,
                    code.header.sh_addr + code.header.sh_size * step / LOOKUPS_IN_SECTION);
    }
    free(readers.places.items);
    tp_debug_info_close(readers.debug_info);
    tp_eh_frame_close(readers.eh_frame);
    tp_plt_destroy(readers.plt);
    tp_demangler_deinit(&readers.demangler);
    tp_symbol_table_deinit(&readers.symbols);
    tp_scopes_deinit(&readers.scopes);
    tp_go_table_close(readers.go_table);
    tp_binary_close(mini);
}

void fuzz(struct tp_cursor input)
{
    struct tp_cursor image = tp_apk_member(input, "a.so", 0);

    if (image.left == 0)
        image = tp_apk_member(input, NULL, OFFSET_IN_APK);

    struct tp_binary *binary = fuzz_binary(image.left > 0 ? image : input);

    if (binary != NULL)
        name_code(binary);
    tp_binary_close(binary);
}
