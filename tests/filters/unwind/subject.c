/* A program that samples itself as `perf record --call-graph dwarf` would, and prints the mappings
 * and samples for record-load. It needs no permission, runs under qemu, and stops exactly where a
 * test wants it to. Built for x86-64 or arm64.
 *
 *     subject chain    one sample, in main;outer;middle;inner;leaf
 *     subject signal   one sample, in a handler that has interrupted that leaf
 *     subject steps    x86-64: a sample after each instruction below main;stepped
 */
#define _GNU_SOURCE
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noipa))

static const char *program;
static const char *stack_top;
static volatile unsigned long sink;

static void print_mapping(const char *name, uintptr_t start, uintptr_t size, uintptr_t offset)
{
    printf("{\"kind\":\"mmap\",\"pid\":1,\"name\":\"%s\",\"start\":\"%#lx\",\"end\":\"%#lx\","
           "\"exact_offset\":\"0x%lx\",\"executable\":true}\n",
           name, start, start + size, offset);
}

static int print_segments(struct dl_phdr_info *object, size_t size, void *unused)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0)
            print_mapping(object->dlpi_name[0] == '\0' ? program : object->dlpi_name,
                          object->dlpi_addr + segment->p_vaddr, segment->p_memsz,
                          segment->p_offset);
    }
    return 0;
}

static void print_sample(uint64_t mask, const uint64_t *registers, uintptr_t pc, uintptr_t sp)
{
    printf("{\"kind\":\"raw_sample\",\"pid\":1,\"tid\":1,\"weight\":1,\"pcs\":[\"%#lx\"],"
           "\"register_abi\":\"abi64\",\"register_mask\":%lu,\"registers\":[",
           pc, mask);
    for (int i = 0; i < __builtin_popcountl(mask); i++)
        printf("%s\"0x%lx\"", i == 0 ? "" : ",", registers[i]);
    printf("],\"stack_bytes\":\"");
    for (const char *byte = (const char *)sp; byte < stack_top; byte++) {
        putchar_unlocked("0123456789abcdef"[*byte >> 4 & 15]);
        putchar_unlocked("0123456789abcdef"[*byte & 15]);
    }
    printf("\"}\n");
}

#ifdef __aarch64__

#define ARCH "aarch64"
#define TAKE_SAMPLE() __asm__ volatile("brk #0")
#define FAULT "udf #0"

static void on_trap(int number, siginfo_t *info, void *context)
{
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    uint64_t registers[33] = {[31] = machine->sp, [32] = machine->pc};

    memcpy(registers, machine->regs, sizeof machine->regs);
    print_sample(0x1ffffffff, registers, machine->pc, machine->sp);
    exit(0);
}

/* Linux keeps the trampoline in the vdso, and qemu on a page of its own. */
static void print_trampoline(void *return_address)
{
    print_mapping("[vdso]", (uintptr_t)return_address - 4, 16, 0);
}

#else

#define ARCH "x86_64"
#define TAKE_SAMPLE() __asm__ volatile("int3; nop")
#define FAULT "ud2"

enum { TRAP_FLAG = 0x100 };
static volatile sig_atomic_t is_stepping;

static void on_trap(int number, siginfo_t *info, void *context)
{
    greg_t *saved = ((ucontext_t *)context)->uc_mcontext.gregs;
    const uint64_t registers[] = {
        saved[REG_RAX], saved[REG_RBX], saved[REG_RCX], saved[REG_RDX], saved[REG_RSI],
        saved[REG_RDI], saved[REG_RBP], saved[REG_RSP], saved[REG_RIP], saved[REG_EFL],
        0 /* cs */,     0 /* ss */,     saved[REG_R8],  saved[REG_R9],  saved[REG_R10],
        saved[REG_R11], saved[REG_R12], saved[REG_R13], saved[REG_R14], saved[REG_R15],
    };

    print_sample(0xff0fff, registers, saved[REG_RIP], saved[REG_RSP]);
    if (!is_stepping)
        exit(0);
    saved[REG_EFL] |= TRAP_FLAG;
}

static void print_trampoline(void *return_address)
{
}

/* Its caller keeps the frame's address in rbp, which this saves, uses and pops. */
NOT_INLINED __attribute__((optimize("O2", "omit-frame-pointer"))) static void clobberer(void)
{
    __asm__ volatile("xor %%ebp, %%ebp; xor %%ebx, %%ebx" ::: "rbp", "rbx", "r12");
}

NOT_INLINED static void sized_at_run_time(unsigned size)
{
    volatile char pad[size];

    pad[0] = 1;
    clobberer();
    sink += pad[0];
}

/* The first call through the PLT goes on into the dynamic linker, which keeps its frame in rbx. */
NOT_INLINED static void stepped(void)
{
    is_stepping = 1;
    TAKE_SAMPLE();
    sized_at_run_time(100);
    sink += getppid();
    is_stepping = 0;
}

#endif

/* The fault is the function's first instruction, so one byte earlier is another function. */
void interrupted(void);
__asm__(".text; .type neighbour, %function; .type interrupted, %function\n"
        "neighbour: .cfi_startproc; .cfi_def_cfa_offset 64; nop; .cfi_endproc\n"
        ".size neighbour, . - neighbour\n"
        "interrupted: .cfi_startproc; " FAULT "; .cfi_endproc\n"
        ".size interrupted, . - interrupted");

NOT_INLINED static void leaf(void)
{
    TAKE_SAMPLE();
}

NOT_INLINED static void handler(int number)
{
    print_trampoline(__builtin_return_address(0));
    leaf();
    sink++;
}

/* The work after each call keeps it from becoming a jump. */
NOT_INLINED static void inner(void (*last)(void))
{
    last();
    sink++;
}

NOT_INLINED static void middle(void (*last)(void), unsigned size)
{
    volatile char pad[size];

    pad[0] = 1;
    inner(last);
    sink += pad[0];
}

NOT_INLINED static void outer(void (*last)(void))
{
    volatile char pad[2000];

    pad[0] = 1;
    middle(last, 100);
    sink += pad[0];
}

int main(int argc, char **argv)
{
    static char trap_stack[1 << 16];
    stack_t alternate = {.ss_sp = trap_stack, .ss_size = sizeof trap_stack};
    struct sigaction trap = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    program = argv[0];
    stack_top = (const char *)argv;
    sigaltstack(&alternate, NULL);
    sigaction(SIGTRAP, &trap, NULL);
    signal(SIGILL, handler);
    printf("{\"kind\":\"fact\",\"key\":\"arch\",\"value\":\"" ARCH "\"}\n");
    dl_iterate_phdr(print_segments, NULL);

    if (strcmp(argv[1], "steps") != 0)
        outer(strcmp(argv[1], "signal") == 0 ? interrupted : leaf);
#ifdef __x86_64__
    else
        stepped();
#endif
    return 1;
}
