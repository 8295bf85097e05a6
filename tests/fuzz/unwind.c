/* Call frame information, and the rules and expressions that come of it. The first part is a stack,
 * whose words also fill the registers, and the second a binary. */
#include <sanitizer/asan_interface.h>

#include "filters/unwind/cfi.h"
#include "filters/unwind/walk.h"
#include "harness/harness.h"

/* The seeds have their code and their stack here. */
enum { CODE = 0x1000, CODE_SIZE = 0x100, STACK = 0x7000, BYTES_APART = 4, WALKS = 24 };

/* libdw makes room for any register number that an instruction names, up to 2 GiB. So here a large
 * allocation fails, as under `ulimit -v`. libdw must cope; if it is ours, the exit is a finding. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=24";
}

static struct tp_code_site find_code(void *cfi, uint64_t address)
{
    return (struct tp_code_site){.is_mapped = address - CODE < 2 * CODE_SIZE,
                                 .is_vdso = address >= CODE + CODE_SIZE,
                                 .rule = tp_cfi_rule_at(cfi, address)};
}

static void walk(struct tp_walker *walker, struct tp_cursor stack, uint64_t pc)
{
    struct tp_registers registers = {0};
    struct tp_cursor words = stack;

    for (unsigned number = 0; number < walker->machine->register_count; number++)
        tp_set_register(&registers, number, tp_u64(&words));
    tp_set_register(&registers, walker->machine->stack_pointer, STACK);
    tp_set_register(&registers, walker->machine->pc, pc);
    tp_walk_stack(walker, &registers, stack.next, stack.left);

    /* A frame takes stack, except next to one whose return address is in a register. */
    FUZZ_CHECK(walker->frames.count <= 2 * (stack.left + 2));
}

void fuzz(struct tp_cursor input)
{
    struct tp_cursor part = fuzz_take_part(&input);
    uint8_t *stack =
        memcpy(tp_alloc(part.left, 1), part.next, part.left); /* so ASan sees its end */
    struct tp_binary *binary = fuzz_binary(input);

    if (binary != NULL && (binary->machine == EM_X86_64 || binary->machine == EM_AARCH64)) {
        const struct tp_machine *machine = binary->machine == EM_X86_64 ? &tp_x86_64 : &tp_arm64;
        struct tp_cfi_cache cache = {0};
        struct tp_walker walker = {.machine = machine,
                                   .find_code = find_code,
                                   .context = tp_cfi_of(&cache, binary, machine)};

        for (uint64_t i = 0; i < WALKS; i++)
            walk(&walker, tp_cursor_over(stack, part.left), CODE + i * BYTES_APART);
        free(walker.frames.items);
        tp_cfi_cache_deinit(&cache);
    }
    tp_binary_close(binary);
    free(stack);
}
