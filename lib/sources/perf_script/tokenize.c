#include "sources/perf_script/tokenize.h"

#include <inttypes.h>

#include "base/lines.h"
#include "base/text.h"
#include "catalog/entries.h"
#include "catalog/recognise.h"
#include "sources/common/tally.h"
#include "sources/common/trace_text.h"
#include "sources/perf_script/header.h"
#include "sources/perf_script/timeline.h"

#define RECORD "PERF_RECORD_"

static const struct tp_cause bad_line = {
    .name = "perf_script_bad_line",
    .severity = TP_WARNING,
    .message = "{#line} {is|are} not part of a sample, and {was|were} skipped; {detail}.",
};

static const struct tp_cause lost_records = {
    .name = "perf_cpu_lost_records",
    .severity = TP_WARNING,
    .message = "{#record} {was|were} lost while recording. Record with a larger buffer or a lower "
               "frequency.",
};

/* What the latest header began. */
enum block {
    NO_BLOCK,
    SAMPLE,
    SAMPLE_IF_FRAMES, /* a name alone, or a blank line, is a header only if frames follow */
    DETAILS,          /* of one of perf's own records; they are not read */
};

struct reader {
    struct tp_lines lines;
    struct tp_losses *losses;
    struct tp_script_timeline timeline;
    uint64_t samples;
    struct tp_map last_times; /* by CPU */

    /* Until a line has a time, those without one may be samples, or a title. */
    uint64_t untimed_samples;
    uint64_t first_untimed_line;

    enum block block;
    struct tp_script_item item;
    struct tp_buffer task; /* the name and ids in the block's header */
    uint64_t header_line;
    bool has_own_address; /* the chain holds only an address from the header's line */
    bool follows_blank;
};

static void count_bad_lines(struct reader *reader, uint64_t count, uint64_t first)
{
    tp_lose_because(reader->losses, &bad_line, count, "the first is line %" PRIu64, first);
}

static bool expects_times(const struct reader *reader)
{
    return reader->timeline.has_times || (reader->block == SAMPLE && reader->item.has_time);
}

static void add_item(struct reader *reader)
{
    struct tp_cursor task = tp_cursor_over(tp_buffer_string(&reader->task), reader->task.size);

    reader->item.task =
        tp_add_script_task(&reader->timeline.scheduler.tasks, task, reader->item.has_time);
    tp_add_script_item(&reader->timeline, &reader->item);
    tp_map_set(&reader->last_times, (uint32_t)reader->item.cpu, (uint64_t)reader->item.time);
}

static void end_block(struct reader *reader)
{
    bool has_frames = reader->timeline.frames.chain.count > 0;

    if (reader->block == SAMPLE || (reader->block == SAMPLE_IF_FRAMES && has_frames)) {
        if (!reader->item.has_time && reader->untimed_samples++ == 0)
            reader->first_untimed_line = reader->header_line;
        reader->samples++;
        add_item(reader);
    } else if (reader->block == SAMPLE_IF_FRAMES) {
        count_bad_lines(reader, 1, reader->header_line);
    }
    reader->block = NO_BLOCK;
    reader->has_own_address = false;
}

static void begin_block(struct reader *reader, const struct tp_script_header *header,
                        enum block block)
{
    end_block(reader);
    reader->block = block;
    reader->header_line = reader->lines.number;
    reader->task.size = 0;
    tp_append(&reader->task, header->task.next, header->task.left);
    reader->item = (struct tp_script_item){.time = header->time,
                                           .period = header->period,
                                           .cpu = header->cpu,
                                           .has_time = header->has_time,
                                           .has_period = header->has_period};
    if (block != DETAILS)
        reader->item.event = tp_intern(
            &reader->timeline.event_names,
            header->event.left > 0 ? (const char *)header->event.next : "", header->event.left);
}

/* Headers */

/* Reads `PID:TID` or `PID/TID`, and returns the tid or 0. perf's default fields have no pid, so
 * this is where it comes from. */
static int32_t note_process(struct reader *reader, const char *ids)
{
    int32_t pid;
    int32_t tid = 0;
    size_t size = tp_scan_id(ids, &pid);

    if (size != 0 && ids[size] != '\0' && pid > 0 && tp_scan_id(ids + size + 1, &tid) != 0)
        tp_map_set(&reader->timeline.scheduler.tasks.pids, (uint32_t)tid, (uint64_t)pid);
    return tid;
}

/* The kernel writes the record when the loss is over. The loss began after that CPU's last
 * event. */
static void place_loss(struct reader *reader)
{
    struct tp_script_item *item = &reader->item;
    int64_t last_time = (int64_t)tp_map_get(&reader->last_times, (uint32_t)item->cpu);

    item->until = item->time;
    if (last_time != 0)
        item->time = TP_MIN(item->time, last_time);
}

/* `record` is what follows PERF_RECORD_. */
static void read_record(struct reader *reader, const char *record)
{
    enum tp_script_action *action = &reader->item.action;
    int64_t lost;

    if (tp_starts_with(record, "SWITCH") && strstr(record, " OUT") != NULL) {
        *action = strstr(record, " preempt") != NULL ? TP_SCRIPT_PREEMPTED : TP_SCRIPT_SWITCH_OUT;
    } else if (tp_starts_with(record, "SWITCH") && strstr(record, " IN") != NULL) {
        *action = TP_SCRIPT_SWITCH_IN;
    } else if (tp_starts_with(record, "LOST") && tp_field_number(record, " lost ", &lost)) {
        tp_lose(reader->losses, &lost_records, (uint64_t)lost);
        place_loss(reader);
        *action = TP_SCRIPT_LOST;
    } else if (tp_starts_with(record, "EXIT(")) {
        note_process(reader, record + strlen("EXIT("));
        *action = TP_SCRIPT_EXIT;
    } else if (tp_starts_with(record, "FORK(")) {
        reader->item.next_tid = note_process(reader, record + strlen("FORK("));
        *action = TP_SCRIPT_FORK;
    } else if (tp_starts_with(record, "COMM") && strchr(record, ':') != NULL) {
        note_process(reader, strrchr(record, ':') + 1);
    }
    if (*action != TP_SCRIPT_SAMPLE && reader->item.has_time && reader->item.time != 0)
        add_item(reader);
}

/* `name` is what follows sched_ in the event's name. */
static void read_sched_payload(struct reader *reader, const char *name, char *payload)
{
    struct tp_script_item *item = &reader->item;
    struct tp_switch change = {0};
    struct tp_wake wake = {0};

    if (tp_starts_with(name, "switch") && tp_parse_switch(payload, &change)) {
        item->action = TP_SCRIPT_SCHED_SWITCH;
        item->prev_tid = change.prev_tid;
        item->next_tid = change.next_tid;
        item->priority = change.next_priority;
        item->state = tp_intern(&reader->timeline.scheduler.states, change.prev_state,
                                strlen(change.prev_state));
    } else if (tp_starts_with(name, "waking") && tp_parse_wake(payload, &wake)) {
        item->action = TP_SCRIPT_SCHED_WAKING;
        item->next_tid = wake.tid;
    } else if (tp_starts_with(name, "wakeup") && tp_parse_wake(payload, &wake)) {
        item->action = tp_starts_with(name, "wakeup_new") ? TP_SCRIPT_SCHED_WAKEUP_NEW
                                                          : TP_SCRIPT_SCHED_WAKEUP;
        item->next_tid = wake.tid;
    }
}

static void read_header(struct reader *reader, const struct tp_script_header *header, char *line)
{
    struct tp_script_frames *frames = &reader->timeline.frames;
    char *rest = line + header->rest;
    char *words = rest + tp_count_blanks(rest);

    if (*words == 'P' && tp_starts_with(words, RECORD)) {
        begin_block(reader, header, DETAILS);
        read_record(reader, words + strlen(RECORD));
        return;
    }
    begin_block(reader, header, tp_is_sample_header(header, line) ? SAMPLE : SAMPLE_IF_FRAMES);
    if (*words == '\0')
        return;
    reader->has_own_address = tp_add_known_script_frame(frames, words, strlen(words));
    if (reader->has_own_address)
        return;

    const char *address = tp_find_script_address(rest);

    reader->has_own_address = address != NULL && tp_add_script_frame(frames, address);

    /* The first versions of perf print a tracepoint's name without its system. */
    struct tp_cursor event = header->event;

    if (tp_next_is(&event, "sched:"))
        tp_skip(&event, strlen("sched:"));
    if (tp_next_is(&event, "sched_"))
        read_sched_payload(reader, (const char *)event.next + strlen("sched_"), words);
}

/* Other lines */

static void read_comment(struct reader *reader, char *comment)
{
    static const struct tp_fact facts[] = {
        {"hostname", "# hostname :"},
        {"kernel_release", "# os release :"},
        {"arch", "# arch :"},
    };

    for (size_t i = 0; i < TP_COUNT_OF(facts); i++) {
        if (tp_starts_with(comment, facts[i].value))
            tp_put_fact(reader->timeline.frames.out,
                        &(struct tp_fact){facts[i].key, tp_trim(comment + strlen(facts[i].value))});
    }
}

static bool takes_frames(const struct reader *reader)
{
    return reader->block == SAMPLE || reader->block == SAMPLE_IF_FRAMES;
}

static bool read_frame(struct reader *reader, const char *line)
{
    struct tp_script_frames *frames = &reader->timeline.frames;
    uint64_t address;

    if (tp_scan_script_address(line + tp_count_blanks(line), &address) == 0)
        return false;
    if (!takes_frames(reader) && reader->timeline.has_times)
        return false;
    if (!takes_frames(reader))
        begin_block(reader, &(struct tp_script_header){.cpu = -1}, SAMPLE_IF_FRAMES);

    /* Before a call chain, an address on the header's line is that of the data. */
    if (reader->has_own_address)
        frames->chain.count = 0;
    reader->has_own_address = false;
    return tp_add_script_frame(frames, line);
}

/* simpleperf lists a tracepoint's fields after its chain, and -F +srccode quotes the source. */
static bool is_ignored(const struct reader *reader, const char *line)
{
    if (line[0] == '\t')
        return reader->block == DETAILS || tp_equal(line, "\ttracing data:") ||
               (line[1] == '\t' && strstr(line, " : ") != NULL);
    return (line[0] == '|' && tp_is_digit(line[1])) ||
           (line[0] == 'P' && tp_starts_with(line, RECORD));
}

static bool read_text(struct reader *reader, char *line)
{
    if (is_ignored(reader, line))
        return true;
    if (line[0] == '\t')
        return read_frame(reader, line);

    struct tp_script_header header = tp_parse_script_header(line);

    if (!header.has_time && tp_add_script_source_line(&reader->timeline.frames, line))
        return true;

    /* An editor may have turned the tab into spaces, and old simpleperf does not indent frames. */
    if (!header.has_time && expects_times(reader))
        return !reader->has_own_address && (line[0] == ' ' || strchr(line, '\t') != NULL) &&
               read_frame(reader, line);
    read_header(reader, &header, line);
    return true;
}

/* The text has no end marker. But if frames end in a binary and the last line does not, it was cut
 * short. */
static bool is_cut(const struct reader *reader, const char *line)
{
    return !reader->lines.terminated && reader->timeline.frames.has_binaries &&
           !tp_ends_with(line, ")") && strstr(line, RECORD) == NULL &&
           !(takes_frames(reader) && tp_starts_with(line, "  ") && !tp_is_blank(line[2]));
}

static void read_line(struct reader *reader, char *line)
{
    size_t size = reader->lines.text.size;
    bool followed_blank = reader->follows_blank;

    while (size > 0 && tp_is_blank(line[size - 1]))
        line[--size] = '\0';
    reader->follows_blank = size == 0;
    if (size == 0) {
        if (!expects_times(reader) && reader->timeline.frames.chain.count > 0)
            end_block(reader);
    } else if (line[0] == '#' && (size == 1 || line[1] == ' ')) {
        read_comment(reader, line);
    } else if (is_cut(reader, line)) {
        tp_lose_because(reader->losses, &tp_cut_input, 1, "in line %" PRIu64, reader->lines.number);
        if (line[0] == '\t')
            reader->block = NO_BLOCK; /* its outer callers are missing */
    } else if (!read_text(reader, line)) {
        count_bad_lines(reader, 1, reader->lines.number);

        /* This may have been a header, whose frames are not those of the sample before. */
        if (followed_blank)
            end_block(reader);
    }
}

/* Most lines are frames that were seen before. Those are matched in the input buffer, without a
 * copy. */
static void read_known_frames(struct reader *reader)
{
    struct tp_script_frames *frames = &reader->timeline.frames;

    if (!takes_frames(reader) || reader->has_own_address)
        return;

    struct tp_cursor all = tp_source_peek(reader->lines.source, 1);
    struct tp_cursor text = all;
    size_t count = tp_take_known_script_frames(frames, &text);

    reader->lines.number += count;
    reader->follows_blank &= count == 0;
    tp_source_take(reader->lines.source, all.left - text.left);
}

static bool read_lines(struct reader *reader, struct tp_error *err)
{
    for (char *line; (line = tp_next_line(&reader->lines, err)) != NULL;) {
        if (reader->lines.text.size > TP_MAX_NAME_BYTES)
            return tp_fail_on_line(&reader->lines, err, TP_LONG_NAME_TEXT);
        read_line(reader, line);
        read_known_frames(reader);
        if (reader->timeline.frames.chain.count > TP_MAX_STACK_DEPTH)
            return tp_fail_in(err, tp_source_name(reader->lines.source), "line %" PRIu64 ": %s",
                              reader->header_line, TP_DEEP_STACK_TEXT);
    }
    end_block(reader);
    if (reader->timeline.has_times && reader->untimed_samples > 0) {
        count_bad_lines(reader, reader->untimed_samples, reader->first_untimed_line);
        reader->samples -= reader->untimed_samples;
    }
    tp_loss_out_of(reader->losses, &bad_line, reader->lines.number);
    if (reader->lines.failed)
        return false;
    if (reader->samples == 0 && !reader->timeline.has_times)
        return tp_fail(err, "this text of perf script has no samples");
    return true;
}

bool tp_perf_script_tokenize(struct tp_input *input, struct tp_error *err)
{
    if (!tp_expect_format(input->source, &tp_perf_script_format, err))
        return false;

    struct tp_header header = {.source = "perf-script", .clock = "perf", .order = TP_ORDER_GLOBAL};
    struct reader reader = {
        .lines = {.source = input->source},
        .losses = &input->losses,
        .timeline = {.items = tp_sorter_create(TP_TEXT_SORTER_MEMORY),
                     .frames.out = tp_input_begin(input, header)},
    };

    reader.timeline.scheduler.tasks.out = reader.timeline.frames.out;

    bool ok =
        read_lines(&reader, err) && tp_write_script_items(&reader.timeline, reader.losses, err);

    tp_set_loss_totals(reader.losses, "stack", reader.samples);
    tp_lines_deinit(&reader.lines);
    tp_script_timeline_deinit(&reader.timeline);
    tp_buffer_deinit(&reader.task);
    tp_map_deinit(&reader.last_times);
    return ok;
}
