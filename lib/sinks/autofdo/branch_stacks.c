#include "sinks/autofdo/branch_stacks.h"

#include "binary/elf_symbols.h"
#include "binary/finder.h"
#include "binary/kaslr.h"
#include "sinks/autofdo/export.h"

enum { MISPREDICTED = 1 };

static const struct tp_cause missing_binary = {
    .name = "autofdo_missing_binary",
    .severity = TP_WARNING,
    .message = "{#branch|branches} {is|are} left out: {detail} was not found. Pass its folder "
               "with --symfs, or the kernel's image with --vmlinux.",
};

static const struct tp_cause fileless_branch = {
    .name = "autofdo_fileless_branch",
    .severity = TP_NOTE,
    .message = "{#branch|branches} {is|are} left out for being in a kernel module, in JIT code "
               "or outside any file.",
};

static const struct tp_cause broken_range = {
    .name = "autofdo_broken_range",
    .severity = TP_NOTE,
    .message = "{#range} {is|are} left out because the code cannot have run straight from one "
               "branch to the next.",
};

static const struct tp_cause filtered_branches = {
    .name = "autofdo_filtered_branches",
    .severity = TP_WARNING,
    .message = "{#branch stack} {gives|give} no ranges because the recording left out some kinds"
               " of branch. Record with -b or -j any.",
};

enum use { UNSEEN, COUNTED, UNSELECTED, MISSING, FILELESS };

/* What is known of the binary that one `mmap` row maps. */
struct tp_fdo_mapped {
    enum use use;
    uint32_t binary;
    const struct tp_binary *file; /* NULL where offsets are all that is needed */
    uint64_t shift;               /* run-time address minus file offset; in the kernel, KASLR's */
};

struct place {
    enum use use;
    uint32_t row;
    uint32_t binary;
    uint64_t address;
};

static struct tp_fdo_mapped examine(struct tp_fdo_branch_stacks *stacks, const struct tp_mmap *mmap)
{
    struct tp_mapping mapping = tp_mapping_of_mmap(mmap);
    struct tp_fdo_mapped mapped = {.use = COUNTED};
    bool is_kernel = mapping.type == TP_MAPPING_KERNEL;
    char *path = mapping.type == TP_MAPPING_USER ? tp_mapped_path(mapping.name) : NULL;
    bool is_program = path != NULL;

    free(path);
    if (!is_kernel && !is_program)
        return (struct tp_fdo_mapped){.use = FILELESS};
    if (!tp_fdo_selects(stacks->export, mapping.name, mapping.build_id))
        return (struct tp_fdo_mapped){.use = UNSELECTED};

    if (is_kernel) {
        struct tp_kernel_image kernel =
            tp_find_kernel_image(&stacks->export->finder, stacks->stream, &mapping);

        mapped.file = kernel.vmlinux;
        mapped.shift = kernel.shift;
    } else {
        mapped.file = tp_find_binary(&stacks->export->finder, &mapping, stacks->stream).binary;
        mapped.shift = mapping.start - mapping.exact_offset +
                       (mapped.file != NULL ? mapped.file->start_offset : mapping.start_offset);
    }
    if (mapped.file == NULL && (is_kernel || stacks->export->format == TP_FDO_BOLT)) {
        tp_intern_string(&stacks->export->missing, mapping.name);
        return (struct tp_fdo_mapped){.use = MISSING};
    }
    mapped.binary = tp_fdo_binary_named(stacks->counts, mapping.name, mapping.build_id);
    TP_EXTEND(&stacks->functions, (size_t)mapped.binary + 1);
    if (stacks->export->format == TP_FDO_BOLT &&
        stacks->functions.items[mapped.binary].symbols.count == 0)
        tp_add_elf_symbols(&stacks->functions.items[mapped.binary], NULL, mapped.file, ".symtab");
    return mapped;
}

/* A kernel mapping can cover every address, so the process comes first. */
static struct place locate(struct tp_fdo_branch_stacks *stacks, int32_t pid, uint64_t address)
{
    uint32_t row = tp_spaces_find(&stacks->spaces, pid, false, address);
    bool in_kernel = row == 0;

    if (in_kernel)
        row = tp_spaces_find(&stacks->spaces, pid, true, address);
    if (row == 0)
        return (struct place){.use = FILELESS};
    TP_EXTEND(&stacks->mapped, (size_t)row + 1);

    struct tp_fdo_mapped *mapped = &stacks->mapped.items[row];

    if (mapped->use == UNSEEN)
        *mapped = examine(stacks, tp_spaces_row(&stacks->spaces, row));

    struct place place = {mapped->use, row, mapped->binary, address - mapped->shift};
    bool is_bolt = stacks->export->format == TP_FDO_BOLT;
    bool fits = true;

    if (place.use == COUNTED && in_kernel && !is_bolt)
        fits = tp_binary_offset_of(mapped->file, place.address, &place.address);
    else if (place.use == COUNTED && !in_kernel && is_bolt)
        fits = tp_binary_address_of(mapped->file, place.address, &place.address);
    return fits ? place : (struct place){.use = FILELESS};
}

static bool are_in_one_binary(struct place a, struct place b)
{
    return a.use == COUNTED && b.use == COUNTED && a.binary == b.binary;
}

static void count(struct tp_fdo_branch_stacks *stacks, enum tp_fdo_table table, struct place from,
                  uint64_t to, bool mispredicted)
{
    struct tp_fdo_key key = {from.binary, table, from.address, to};

    tp_fdo_add(stacks->counts, (struct tp_fdo_entry){key, 1, mispredicted});
}

static void add_branch(struct tp_fdo_branch_stacks *stacks, struct place source,
                       struct place target, bool mispredicted)
{
    struct tp_losses *losses = &stacks->stream->losses;

    /* BOLT counts a function's calls by the branches that enter it, from wherever they come. */
    if (stacks->export->format == TP_FDO_BOLT && target.use == COUNTED &&
        !are_in_one_binary(source, target))
        count(stacks, TP_FDO_BRANCHES, (struct place){.binary = target.binary}, target.address,
              mispredicted);

    if (source.use == COUNTED)
        count(stacks, TP_FDO_BRANCHES, source,
              are_in_one_binary(source, target) ? target.address : 0, mispredicted);
    else if (source.use == MISSING)
        tp_lose_because(losses, &missing_binary, 1, "%s",
                        tp_spaces_row(&stacks->spaces, source.row)->name);
    else if (source.use == FILELESS)
        tp_lose(losses, &fileless_branch, 1);
}

static bool is_return_instruction(const struct tp_binary *file, uint64_t address)
{
    enum { X86_RET = 0xc3, X86_RET_AND_POP = 0xc2, X86_REP = 0xf3, X86_BND = 0xf2 };
    const uint32_t arm64_mask = 0xfffff000; /* leaves out the register and the signing key */
    const uint32_t arm64_ret = 0xd65f0000;
    struct tp_cursor code = tp_binary_bytes_at(file, address);

    if (file->machine == EM_AARCH64)
        return (tp_u32(&code) & arm64_mask) == arm64_ret;

    uint8_t opcode = tp_u8(&code);
    if (opcode == X86_REP || opcode == X86_BND)
        opcode = tp_u8(&code);
    return opcode == X86_RET || opcode == X86_RET_AND_POP;
}

/* BOLT takes any branch from outside into the middle of a function for a return, and only then
 * counts the edge from the block that made the call. Without symbols, look for a return
 * instruction. */
static bool resumes_function(struct tp_fdo_branch_stacks *stacks, struct place source,
                             struct place target)
{
    const struct tp_table_symbol *function =
        tp_symbol_covering(&stacks->functions.items[target.binary], target.address);

    if (function != NULL && function->start == target.address)
        return false;
    if (!are_in_one_binary(source, target))
        return true;
    if (function == NULL)
        return is_return_instruction(stacks->mapped.items[source.row].file, source.address);
    return tp_symbol_covering(&stacks->functions.items[target.binary], source.address) != function;
}

/* Counts the code from `first`, where a branch from `origin` led, to `last`. */
static void add_range(struct tp_fdo_branch_stacks *stacks, struct place origin, struct place first,
                      struct place last)
{
    if (first.use != COUNTED)
        return;
    if (!are_in_one_binary(first, last) || first.address > last.address ||
        last.address - first.address > TP_MAX_BRANCH_STACK_RANGE_BYTES)
        tp_lose(&stacks->stream->losses, &broken_range, 1);
    else if (stacks->export->format == TP_FDO_BOLT && resumes_function(stacks, origin, first))
        count(stacks, TP_FDO_RESUMED_RANGES, first, last.address, false);
    else
        count(stacks, TP_FDO_RANGES, first, last.address, false);
}

static bool is_in_kernel(uint64_t address)
{
    return address > INT64_MAX;
}

/* Walks the branches from the newest. BOLT does not treat an interrupt or a system call as a
 * branch, so the program's range continues across it. */
static void add_branches(struct tp_fdo_branch_stacks *stacks, const struct tp_raw_sample *sample,
                         size_t branches, bool gives_ranges)
{
    struct place newer_source = {0};
    struct place newer_user_source = {0};

    for (size_t i = 0; i < branches; i++) {
        uint64_t from = sample->branch_sources.items[i];
        uint64_t to = sample->branch_targets.items[i];
        uint64_t flags = i < sample->branch_flags.count ? sample->branch_flags.items[i] : 0;
        struct place source = locate(stacks, sample->pid, from);
        struct place target = locate(stacks, sample->pid, to);
        struct place last = newer_source;

        if (stacks->export->format == TP_FDO_BOLT) {
            if (is_in_kernel(from) != is_in_kernel(to))
                *(is_in_kernel(from) ? &target : &source) = (struct place){.use = UNSELECTED};
            else if (!is_in_kernel(from))
                last = newer_user_source;
        }
        add_branch(stacks, source, target, (flags & MISPREDICTED) != 0);
        if (gives_ranges && last.use != UNSEEN)
            add_range(stacks, source, target, last);
        newer_source = source;
        if (!is_in_kernel(from) && !is_in_kernel(to))
            newer_user_source = source;
    }
}

void tp_fdo_add_sample(struct tp_fdo_branch_stacks *stacks, const struct tp_raw_sample *sample)
{
    size_t branches = TP_MIN(sample->branch_sources.count, sample->branch_targets.count);

    if (branches == 0)
        return;
    stacks->export->saw_flow = true;

    bool is_filtered = tp_fact(stacks->stream, "filtered_branches")[0] != '\0';

    if (is_filtered)
        tp_lose(&stacks->stream->losses, &filtered_branches, 1);
    if (sample->pcs.count > 0) {
        struct place place = locate(stacks, sample->pid, sample->pcs.items[0]);

        if (place.use == COUNTED)
            count(stacks, TP_FDO_ADDRESSES, place, 0, false);
    }
    add_branches(stacks, sample, branches, !is_filtered);
}

void tp_fdo_branch_stacks_deinit(struct tp_fdo_branch_stacks *stacks)
{
    for (size_t i = 0; i < stacks->functions.count; i++)
        tp_symbol_table_deinit(&stacks->functions.items[i]);
    free(stacks->functions.items);
    tp_spaces_deinit(&stacks->spaces);
    free(stacks->mapped.items);
}
