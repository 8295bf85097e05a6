/* Reports how much of each binary's trace was decoded, and how much was lost. */
#include <inttypes.h>

#include "base/listing.h"
#include "base/text.h"
#include "sources/etm/code.h"

static const struct tp_cause gap_causes[TP_ETM_GAP_CAUSE_COUNT] = {
    [TP_ETM_NO_BINARY] = {"etm_missing_binary", TP_WARNING,
                          .message = "{#gap} in the trace {is|are} in binaries that were not "
                                     "found: {detail}. Pass their folder with --symfs."},
    [TP_ETM_NO_KERNEL] = {"etm_missing_kernel", TP_WARNING,
                          .message = "{#gap} in the trace {is|are} in the kernel, whose image was "
                                     "not found: {detail}. Pass it with --vmlinux."},
    [TP_ETM_OTHER_BUILD] =
        {"etm_other_build", TP_WARNING,
         .message = "{#gap} in the trace {is|are} in binaries of which only another build was "
                    "found: {detail}. Pass the recorded build with --symfs or --vmlinux."},
    [TP_ETM_NO_BYTES] = {"etm_missing_code", TP_WARNING,
                         .message =
                             "{#gap} in the trace {is|are} in code that no file or memory dump "
                             "holds: {detail}. Decoding resumes at the next address in the trace."},
    [TP_ETM_REPLACED] = {"etm_replaced_code", TP_WARNING,
                         .message =
                             "{#gap} in the trace {is|are} where an exec or a new mapping replaced "
                             "other code within one capture, so either may have run: {detail}."},
    [TP_ETM_GENERATED] = {"etm_generated_code", TP_WARNING,
                          .message = "{#gap} in the trace {is|are} in JIT code or writable code, "
                                     "which may have changed as it ran: {detail}."},
    [TP_ETM_PATCHED] = {"etm_patched_code", TP_WARNING,
                        .message =
                            "{#gap} in the trace {is|are} where the kernel rewrites its own code: "
                            "{detail}. For an image copied from its memory, pass --trust-files."},
    [TP_ETM_UNRELOCATED] =
        {"etm_unrelocated_branches", TP_WARNING,
         .message = "{#gap} in the trace {follows|follow} a branch that a module's loader filled "
                    "in: {detail}. Calls into the kernel need its image, with --vmlinux."},
};

static const struct tp_cause unchecked = {
    .name = "etm_unchecked_binary",
    .severity = TP_NOTE,
    .message = "{#binary|binaries} {was|were} used with no build id to check against, such as "
               "{detail}.",
};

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

static void count_gaps(const struct tp_etm_code *code, enum tp_etm_gap_cause cause)
{
    struct tp_listing names = {0};
    uint64_t gaps = 0;

    for (size_t i = 0; i < code->binaries.count; i++) {
        const struct tp_etm_binary *binary = &code->binaries.items[i];

        gaps += binary->gaps[cause];
        if (binary->gaps[cause] > 0)
            tp_list_name(&names, binary->summary.binary);
    }
    tp_lose_because(&code->stream->losses, &gap_causes[cause], gaps, "%s", tp_end_listing(&names));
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
        if (binary->is_unchecked)
            tp_lose_because(&code->stream->losses, &unchecked, 1, "%s", binary->summary.binary);
    }
    for (enum tp_etm_gap_cause cause = 0; cause < TP_ETM_GAP_CAUSE_COUNT; cause++)
        count_gaps(code, cause);
}
