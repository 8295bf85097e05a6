#include "sources/etm/summary.h"

#include <inttypes.h>

#include "base/listing.h"
#include "base/text.h"

enum lack { LACKS_FILE, LACKS_KERNEL, LACKS_BUILD, LACKS_MEMORY, LACK_COUNT };

static const struct tp_cause missing_code[LACK_COUNT] = {
    [LACKS_FILE] =
        {.name = "etm_missing_binary",
         .severity = TP_WARNING,
         .message = "{#gap} in the trace {is|are} in binaries that were not found: {detail}. Pass "
                    "their folder with --symfs."},
    [LACKS_KERNEL] =
        {.name = "etm_missing_kernel",
         .severity = TP_WARNING,
         .message =
             "{#gap} in the trace {is|are} in the kernel, whose image was not found: {detail}."
             " Pass it with --vmlinux."},
    [LACKS_BUILD] =
        {.name = "etm_other_build",
         .severity = TP_WARNING,
         .message =
             "{#gap} in the trace {is|are} in binaries of which only another build was found: "
             "{detail}. Pass the recorded build with --symfs or --vmlinux."},
    [LACKS_MEMORY] = {.name = "etm_missing_code",
                      .severity = TP_WARNING,
                      .message =
                          "{#gap} in the trace {is|are} in code that no file or memory dump holds: "
                          "{detail}. Decoding resumes at the next address in the trace."},
};

static const struct tp_cause doubted_code[TP_ETM_DOUBT_COUNT] = {
    [TP_ETM_REPLACED] =
        {.name = "etm_replaced_code",
         .severity = TP_WARNING,
         .message = "{#gap} in the trace {is|are} where an exec or a new mapping replaced other "
                    "code within one capture, so either may have run: {detail}."},
    [TP_ETM_GENERATED] =
        {.name = "etm_generated_code",
         .severity = TP_WARNING,
         .message = "{#gap} in the trace {is|are} in JIT code or writable code, which may have "
                    "changed as it ran: {detail}."},
    [TP_ETM_PATCHED] = {.name = "etm_patched_code",
                        .severity = TP_WARNING,
                        .message =
                            "{#gap} in the trace {is|are} where the kernel rewrites its own code: "
                            "{detail}. For an image copied from its memory, pass --trust-files."},
    [TP_ETM_UNRELOCATED] =
        {.name = "etm_unrelocated_branches",
         .severity = TP_WARNING,
         .message = "{#gap} in the trace {follows|follow} a branch that a module's loader filled "
                    "in: {detail}. Calls into the kernel need its image, with --vmlinux."},
};

static const struct tp_cause unchecked = {
    .name = "etm_unchecked_binary",
    .severity = TP_NOTE,
    .message = "{#binary|binaries} {was|were} used with no build id to check against, such as "
               "{detail}.",
};

static enum lack lack_of(const struct tp_etm_binary *binary)
{
    if (binary->finding == TP_OTHER_BUILD)
        return LACKS_BUILD;
    if (binary->finding != TP_NOT_FOUND)
        return LACKS_MEMORY;
    return binary->type == TP_MAPPING_KERNEL ? LACKS_KERNEL : LACKS_FILE;
}

static int by_loss_then_work(const void *a, const void *b)
{
    const struct tp_etm_summary *x = &((const struct tp_etm_binary *)a)->summary;
    const struct tp_etm_summary *y = &((const struct tp_etm_binary *)b)->summary;

    if (x->lost_ranges != y->lost_ranges)
        return TP_COMPARE(y->lost_ranges, x->lost_ranges);
    if (x->instructions != y->instructions)
        return TP_COMPARE(y->instructions, x->instructions);
    return strcmp(x->binary, y->binary);
}

/* `lack` matters only for gaps with no doubt. */
static void count_gaps(const struct tp_etm_code *code, enum tp_etm_doubt doubt, enum lack lack)
{
    bool is_lack = doubt == TP_ETM_NO_DOUBT;
    struct tp_listing names = {0};
    uint64_t gaps = 0;

    for (size_t i = 0; i < code->binaries.count; i++) {
        const struct tp_etm_binary *binary = &code->binaries.items[i];

        if (binary->gaps[doubt] == 0 || (is_lack && lack_of(binary) != lack))
            continue;
        gaps += binary->gaps[doubt];
        tp_list_name(&names, binary->summary.binary);
    }
    tp_lose_because(&code->stream->losses, is_lack ? &missing_code[lack] : &doubted_code[doubt],
                    gaps, "%s", tp_end_listing(&names));
    tp_buffer_deinit(&names.text);
}

static void append_line(struct tp_buffer *table, const struct tp_etm_summary *summary)
{
    tp_append_format(table, "%14" PRIu64 " %14" PRIu64 " %10" PRIu64 " %14" PRIu64 "  ",
                     summary->instructions, summary->ranges, summary->gaps, summary->lost_ranges);
    tp_append_printable(table, summary->binary);
    tp_append_byte(table, '\n');
}

void tp_etm_summarise(struct tp_etm_code *code, struct tp_buffer *table)
{
    TP_SORT(&code->binaries, by_loss_then_work);
    tp_append_format(table, "%14s %14s %10s %14s  binary\n", "instructions", "ranges", "gaps",
                     "lost ranges");
    for (size_t i = 0; i < code->binaries.count; i++) {
        const struct tp_etm_binary *binary = &code->binaries.items[i];

        if (binary->summary.ranges == 0 && binary->summary.gaps == 0)
            continue;
        tp_put_etm_summary(code->stream->out, &binary->summary);
        append_line(table, &binary->summary);
        if (binary->finding == TP_FOUND_UNCHECKED)
            tp_lose_because(&code->stream->losses, &unchecked, 1, "%s", binary->summary.binary);
    }
    for (enum lack lack = 0; lack < LACK_COUNT; lack++)
        count_gaps(code, TP_ETM_NO_DOUBT, lack);
    for (enum tp_etm_doubt doubt = TP_ETM_NO_DOUBT + 1; doubt < TP_ETM_DOUBT_COUNT; doubt++)
        count_gaps(code, doubt, LACKS_MEMORY);
}
