#include "unwind/code.h"

#include "base/text.h"
#include "symbols/finder.h"
#include "unwind/cfi.h"

struct tp_mapped_code {
    const struct tp_machine *machine; /* what the rest was found for; NULL until first use */
    struct tp_binary *binary;         /* NULL if there is none */
    struct tp_cfi *cfi;
    uint32_t missing;
    bool is_vdso;
};

/* Successive samples share most of their callers, so a small table answers nearly every lookup. */
enum { RECENT_SITES = 4096 };

struct tp_recent_site {
    uint64_t address;
    uint64_t generation; /* of the address space */
    struct tp_code_site site;
    uint32_t missing;
};

static uint32_t note_missing(struct tp_process_code *code, const char *path, bool other_build)
{
    char *text = tp_format("%s%s", path, other_build ? " (found another build)" : "");
    uint32_t id = tp_intern(&code->missing_paths, text, strlen(text));

    free(text);
    return id;
}

static struct tp_mapped_code open_mapping(struct tp_process_code *code, const struct tp_mmap *mmap)
{
    struct tp_mapped_code mapped = {.machine = code->machine,
                                    .is_vdso = tp_equal(mmap->name, "[vdso]")};
    struct tp_mapping mapping = tp_mapping_of_mmap(mmap);
    struct tp_found found;

    if (mmap->type != TP_MMAP_USER)
        return mapped;
    found = tp_find_binary(&mapping, code->stream);
    if (found.binary != NULL && found.binary->machine == code->machine->elf_machine) {
        mapped.binary = found.binary;
        mapped.cfi = tp_cfi_of(found.binary, code->machine);
    } else if (found.finding != TP_NOT_A_FILE && !mapped.is_vdso) {
        /* The vdso is built with frame pointers, so little is lost without it. */
        mapped.missing = note_missing(code, mmap->name, found.finding != TP_NOT_FOUND);
    }
    return mapped;
}

static struct tp_recent_site look_up(struct tp_process_code *code, uint64_t address)
{
    struct tp_recent_site found = {.address = address, .generation = code->generation};
    uint32_t index = tp_spaces_find(&code->spaces, code->pid, false, address);
    const struct tp_mmap *mmap = index == 0 ? NULL : tp_spaces_row(&code->spaces, index);
    struct tp_mapped_code *mapped;
    uint64_t linked;

    if (mmap == NULL || !mmap->executable)
        return found;
    TP_EXTEND(&code->mappings, (size_t)index + 1);
    mapped = &code->mappings.items[index];
    if (mapped->machine != code->machine)
        *mapped = open_mapping(code, mmap);

    found.site = (struct tp_code_site){.is_mapped = true, .is_vdso = mapped->is_vdso};
    found.missing = mapped->missing;
    if (mapped->binary != NULL) {
        uint64_t offset = address - mmap->start + mmap->exact_offset - mapped->binary->start_offset;

        if (tp_binary_address_of(mapped->binary, offset, &linked))
            found.site.rule = tp_cfi_rule_at(mapped->cfi, linked);
    }
    return found;
}

void tp_select_process(struct tp_process_code *code, int32_t pid, const struct tp_stream *stream,
                       const struct tp_machine *machine)
{
    if (code->machine != machine) {
        free(code->recent);
        code->recent = tp_alloc(RECENT_SITES, sizeof *code->recent);
    }
    code->stream = stream;
    code->machine = machine;
    code->pid = pid;
    code->generation = tp_spaces_generation(&code->spaces, pid, false);
    code->missing.count = 0;
}

struct tp_code_site tp_find_process_code(void *context, uint64_t address)
{
    struct tp_process_code *code = context;
    struct tp_recent_site *recent =
        &code->recent[tp_hash_u64(address + code->generation) % RECENT_SITES];

    if (recent->address != address || recent->generation != code->generation)
        *recent = look_up(code, address);
    if (recent->missing != 0)
        TP_PUSH(&code->missing, recent->missing);
    return recent->site;
}

void tp_process_code_deinit(struct tp_process_code *code)
{
    tp_spaces_deinit(&code->spaces);
    tp_interner_deinit(&code->missing_paths);
    free(code->mappings.items);
    free(code->recent);
    free(code->missing.items);
}
