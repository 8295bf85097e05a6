#include "filters/unwind/code.h"

#include "base/text.h"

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
    uint64_t generation; /* of the code in the address space */
    struct tp_code_site site;
    uint32_t missing;
};

static uint32_t note_missing(struct tp_process_code *code, const char *path, bool other_build)
{
    char *text = tp_format("%s%s", path, other_build ? " (found another build)" : " (not found)");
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
    found = tp_find_binary(&code->cache->finder, &mapping, code->stream);
    if (found.binary != NULL && found.binary->machine == code->machine->elf_machine) {
        mapped.binary = found.binary;
        mapped.cfi = tp_cfi_of(code->cache, found.binary, code->machine);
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

/* Code can move, and equal functions share their tables, so all are read as if they lay here. */
#define GENERATED_CODE_START (UINT64_C(1) << 40)

static const struct tp_rule *compile_generated(const struct tp_process_code *code, uint32_t id,
                                               uint32_t offset)
{
    const struct tp_code_unwinding *unwinding = tp_interned(&code->book->unwindings, id);
    struct tp_interned eh_frame = code->book->eh_frames.keys.items[unwinding->eh_frame - 1];

    return tp_eh_frame_rule_at(code->cache, eh_frame.bytes, eh_frame.size,
                               GENERATED_CODE_START + (uint64_t)unwinding->offset, code->machine,
                               GENERATED_CODE_START + offset);
}

static const struct tp_rule *generated_rule_at(struct tp_process_code *code, uint64_t address)
{
    const struct tp_code_book *book = code->book;
    const struct tp_code_space *space = &code->generated->space;
    struct tp_interval live = tp_forest_span(&book->forest, &space->code, address);
    uint32_t id = live.value == 0 ? 0 : tp_code_entry_of(book, (uint32_t)live.value)->unwinding;
    uint32_t offset = (uint32_t)(address - live.start);

    if (id == 0 || tp_is_in_doubt(tp_forest_at(&book->forest, &space->doubts, address),
                                  code->generated->latest_sample))
        return NULL;

    uint32_t number = tp_map_number(&code->generated_rules, tp_pair(id, offset));

    if (number > code->rules.count)
        TP_PUSH(&code->rules, compile_generated(code, id, offset));
    return code->rules.items[number - 1];
}

void tp_select_process(struct tp_process_code *code, int32_t pid, const struct tp_stream *stream,
                       const struct tp_machine *machine)
{
    if (code->machine != machine) {
        tp_map_deinit(&code->generated_rules);
        code->rules.count = 0;
        free(code->recent);
        code->recent = tp_alloc(RECENT_SITES, sizeof *code->recent);
    }
    code->stream = stream;
    code->machine = machine;
    code->pid = pid;
    code->generation = tp_spaces_generations(&code->spaces, pid, false).code;
    code->missing.count = 0;
}

static bool has_generated_rules(const struct tp_process_code *code)
{
    return code->book->unwindings.keys.count > 0;
}

uint64_t tp_code_version(const struct tp_process_code *code)
{
    return code->generation * 2 + has_generated_rules(code);
}

struct tp_code_site tp_find_process_code(void *context, uint64_t address)
{
    struct tp_process_code *code = context;
    struct tp_recent_site *recent =
        &code->recent[tp_hash_u64(address + code->generation) % RECENT_SITES];

    if (recent->address != address || recent->generation != code->generation)
        *recent = look_up(code, address);

    struct tp_code_site site = recent->site;

    site.must_be_asked = site.rule == NULL && (has_generated_rules(code) || recent->missing != 0);
    if (site.rule == NULL && has_generated_rules(code))
        site.rule = generated_rule_at(code, address);
    if (site.rule == NULL && recent->missing != 0)
        TP_PUSH(&code->missing, recent->missing);
    return site;
}

void tp_process_code_deinit(struct tp_process_code *code)
{
    tp_spaces_deinit(&code->spaces);
    tp_interner_deinit(&code->missing_paths);
    free(code->mappings.items);
    free(code->recent);
    free(code->missing.items);
    tp_map_deinit(&code->generated_rules);
    free(code->rules.items);
}
