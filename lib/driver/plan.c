#include "driver/plan.h"

#include "base/text.h"

#define FILTER (tp_select_filter.tool)
#define MERGER (tp_merge_filter.tool)
#define SYMBOLIZER (tp_symbolize_filter.tool)

/* Several chains for each job, so that one slow chain does not leave the other cores idle. */
enum { CHAINS_PER_JOB = 4 };

struct planner {
    struct tp_plan *plan;
    const struct tp_request *request;

    /* What the options and outputs ask of the stages before the sinks. */
    enum tp_need need;
    bool only_sums; /* no output keeps single events or addresses */
    bool wants_timeline;
    bool wants_lines; /* even without --lines */
    bool picks_by_id;
};

static void add_option(struct planner *planner, struct tp_command *command,
                       const struct tp_given_option *option)
{
    TP_PUSH(&command->words,
            tp_spell_option(&planner->plan->arena, option->spec->name, option->value));
}

bool tp_is_given(const struct tp_request *request, const struct tp_option_spec *option)
{
    for (size_t i = 0; i < request->options.count; i++) {
        if (request->options.items[i].spec == option)
            return true;
    }
    return false;
}

static bool has_option_for(const struct tp_request *request, const char *tool)
{
    for (size_t i = 0; i < request->options.count; i++) {
        const struct tp_option_spec *spec = request->options.items[i].spec;

        if (tp_tool_takes(tool, spec) && !spec->before_stacks)
            return true;
    }
    return false;
}

bool tp_asks_to_merge(const struct tp_request *request)
{
    for (size_t i = 0; i < request->options.count; i++) {
        const struct tp_option_spec *spec = request->options.items[i].spec;

        if (spec != &tp_label_option && tp_tool_takes(MERGER, spec))
            return true;
    }
    return false;
}

static bool is_stream(const struct tp_destination *destination)
{
    return destination->sink == &tp_stream_sink;
}

static bool is_stream_on_stdout(const struct tp_request *request,
                                const struct tp_destination *destination)
{
    return is_stream(destination) && destination->path == NULL && !request->lists_needed;
}

bool tp_streams_to_stdout(const struct tp_request *request)
{
    for (size_t i = 0; i < request->destinations.count; i++) {
        if (is_stream_on_stdout(request, &request->destinations.items[i]))
            return true;
    }
    return false;
}

static void gather_needs(struct planner *planner)
{
    const struct tp_request *request = planner->request;
    uint64_t id;

    for (size_t i = 0; i < request->options.count; i++) {
        const struct tp_option_spec *spec = request->options.items[i].spec;
        const char *value = request->options.items[i].value;

        if (spec->needs_events)
            planner->need = TP_NEEDS_EVENTS;
        planner->wants_lines |= spec->needs_lines != NULL && spec->needs_lines(value);
        planner->picks_by_id |= spec->needs_ids && tp_parse_u64(value, 10, &id);
    }
    for (size_t i = 0; i < request->destinations.count; i++) {
        const struct tp_sink *sink = request->destinations.items[i].sink;

        planner->wants_timeline |= sink->is_timeline;
        planner->wants_lines |= sink->needs_lines;
        if (tp_is_given(request, &tp_aggregate_option)) /* the sinks then get only totals */
            continue;
        planner->only_sums &= sink->need == TP_NEEDS_TOTALS || sink->sums_events;
        if (!request->streams_totals || sink != &tp_stream_sink)
            planner->need = TP_MAX(planner->need, sink->need);
    }
}

static struct tp_command *add_bare_command(const struct planner *planner,
                                           struct tp_commands *commands, const char *tool)
{
    const struct tp_strings *flags = &planner->request->common_flags;
    struct tp_command command = {0};

    tp_intern_string(&planner->plan->tools, tool);
    TP_PUSH(&command.words, tool);
    for (size_t i = 0; i < flags->count; i++)
        TP_PUSH(&command.words, flags->items[i]);
    TP_PUSH(commands, command);
    return &TP_LAST(commands);
}

static void add_summing_flag(const struct planner *planner, struct tp_command *command,
                             bool wants_totals)
{
    if (wants_totals)
        TP_PUSH(&command->words, "--totals");
    else if (planner->only_sums)
        TP_PUSH(&command->words, "--pool");
}

static struct tp_command *add_command(struct planner *planner, struct tp_commands *commands,
                                      const char *tool)
{
    const struct tp_given_options *options = &planner->request->options;
    struct tp_command *command = add_bare_command(planner, commands, tool);

    for (size_t i = 0; i < options->count; i++) {
        const struct tp_option_spec *spec = options->items[i].spec;

        if (tp_tool_takes(tool, spec) && !spec->before_stacks && !spec->only_adds_tool)
            add_option(planner, command, &options->items[i]);
    }
    if (tp_equal(tool, "frame-intern"))
        add_summing_flag(planner, command, planner->need == TP_NEEDS_TOTALS);
    if (tp_equal(tool, SYMBOLIZER) && planner->wants_lines &&
        !tp_is_given(planner->request, &tp_lines_option))
        TP_PUSH(&command->words, "--lines");
    return command;
}

static void add_commands(struct planner *planner, struct tp_commands *commands, const char *tools)
{
    char *rest = tools != NULL ? tp_arena_strdup(&planner->plan->arena, tools) : NULL;

    while (rest != NULL) {
        const char *tool = strsep(&rest, " ");
        bool is_the_sink = planner->request->lists_needed && tp_equal(tool, SYMBOLIZER);

        if (!is_the_sink)
            add_command(planner, commands, tool);
    }
}

static void add_early_filter(struct planner *planner, struct tp_commands *commands)
{
    const struct tp_given_options *options = &planner->request->options;
    struct tp_command *command = NULL;

    for (size_t i = 0; i < options->count; i++) {
        if (!options->items[i].spec->before_stacks)
            continue;
        if (command == NULL)
            command = add_bare_command(planner, commands, FILTER);
        add_option(planner, command, &options->items[i]);
    }
}

static struct tp_chain *add_chain(struct planner *planner, const struct tp_format *format)
{
    struct tp_chain chain = {0};

    if (format->tool != NULL) {
        struct tp_command *tokenizer = add_command(planner, &chain.commands, format->tool);

        if (format->timeline_flag != NULL && planner->wants_timeline)
            TP_PUSH(&tokenizer->words, format->timeline_flag);
    }
    add_commands(planner, &chain.commands, format->decoding);
    add_early_filter(planner, &chain.commands);

    /* An early filter needs each event, whatever the sinks need. */
    bool wants_totals = planner->need == TP_NEEDS_TOTALS && chain.commands.count == 1;

    if (format->pools && format->tool != NULL && !planner->picks_by_id)
        add_summing_flag(planner, &chain.commands.items[0], wants_totals);
    if (planner->need != TP_NEEDS_RAW) {
        if (format->sums_itself && wants_totals)
            TP_PUSH(&chain.commands.items[0].words, "--totals");
        else
            add_commands(planner, &chain.commands, format->resolving);
        if (format->optional != NULL && has_option_for(planner->request, format->optional))
            add_commands(planner, &chain.commands, format->optional);
    }
    if (has_option_for(planner->request, FILTER))
        add_command(planner, &chain.commands, FILTER);
    TP_PUSH(&planner->plan->chains, chain);
    return &TP_LAST(&planner->plan->chains);
}

static void add_operand(struct tp_command *command, const char *path)
{
    bool options_have_ended = false;

    for (size_t i = 0; path[0] == '-' && !options_have_ended && i < command->words.count; i++)
        options_have_ended = tp_equal(command->words.items[i], "--");
    if (path[0] == '-' && path[1] != '\0' && !options_have_ended)
        TP_PUSH(&command->words, "--");
    TP_PUSH(&command->words, path);
}

/* Files of one source share a chain, which saves starting its processes for each. */
static void add_chains(struct planner *planner)
{
    const struct tp_request *request = planner->request;
    size_t shares = request->jobs == 1 ? 1 : request->jobs * CHAINS_PER_JOB;
    size_t most_files = (request->inputs.count + shares - 1) / shares;
    bool *placed = tp_alloc(request->inputs.count, sizeof *placed);

    for (size_t first = 0; first < request->inputs.count; first++) {
        const struct tp_driver_input *leader = &request->inputs.items[first];

        if (placed[first])
            continue;

        struct tp_chain *chain = add_chain(planner, leader->format);
        if (leader->pipe >= 0) {
            chain->piped = leader;
            planner->plan->has_piped_input = true;
            continue;
        }
        for (size_t i = first, files = 0; i < request->inputs.count && files < most_files; i++) {
            const struct tp_driver_input *input = &request->inputs.items[i];

            if (!placed[i] && input->format == leader->format && input->pipe < 0) {
                add_operand(&chain->commands.items[0], input->path);
                placed[i] = true;
                files++;
            }
        }
    }
    free(placed);
}

/* The driver sees a chain die, but a shell that runs the printed plan does not. */
static void add_expectation(struct planner *planner, struct tp_command *command)
{
    const struct tp_request *request = planner->request;

    for (size_t i = 0; i < request->inputs.count; i++) {
        if (request->inputs.items[i].format->many_streams)
            return;
    }
    if (planner->plan->chains.count > 1)
        TP_PUSH(&command->words, tp_arena_format(&planner->plan->arena, "--expect=%zu",
                                                 request->inputs.count + request->left_out.count));
}

static bool merger_is_the_sink(const struct tp_request *request)
{
    return tp_asks_to_merge(request) && request->destinations.count == 1 &&
           is_stream(&request->destinations.items[0]) && !request->lists_needed;
}

static void add_sink(struct planner *planner, const struct tp_destination *destination)
{
    const struct tp_sink *sink = destination->sink;
    struct tp_commands *sinks = &planner->plan->sinks;
    struct tp_command *command;

    if (planner->request->lists_needed) {
        command = add_command(planner, sinks, SYMBOLIZER);
        TP_PUSH(&command->words, "--list-needed");
    } else if (merger_is_the_sink(planner->request)) {
        command = add_command(planner, sinks, MERGER);
        add_expectation(planner, command);
    } else if (is_stream(destination)) { /* a filter with nothing to do joins the chains */
        command = add_bare_command(planner, sinks, sink->tool);
    } else {
        command = add_command(planner, sinks, sink->tool);
        if (sink->argument != NULL)
            TP_PUSH(&command->words, sink->argument);
        if (planner->plan->merging.count == 0)
            add_expectation(planner, command);
    }
    command->streams_to_stdout = is_stream_on_stdout(planner->request, destination);
    if (destination->path != NULL) {
        TP_PUSH(&command->words, "-o");
        TP_PUSH(&command->words, destination->path);
    }
}

void tp_make_plan(struct tp_plan *plan, const struct tp_request *request)
{
    struct planner planner = {.plan = plan, .request = request, .only_sums = true};

    gather_needs(&planner);
    plan->request = request;
    add_chains(&planner);
    if (tp_asks_to_merge(request) && !merger_is_the_sink(request))
        add_expectation(&planner, add_command(&planner, &plan->merging, MERGER));
    for (size_t i = 0; i < request->destinations.count; i++)
        add_sink(&planner, &request->destinations.items[i]);
}

static void free_commands(struct tp_commands *commands)
{
    for (size_t i = 0; i < commands->count; i++)
        free(commands->items[i].words.items);
    free(commands->items);
}

void tp_plan_deinit(struct tp_plan *plan)
{
    for (size_t i = 0; i < plan->chains.count; i++)
        free_commands(&plan->chains.items[i].commands);
    free(plan->chains.items);
    free_commands(&plan->merging);
    free_commands(&plan->sinks);
    tp_interner_deinit(&plan->tools);
    tp_arena_deinit(&plan->arena);
}

bool tp_plan_uses(const struct tp_plan *plan, const struct tp_option_spec *option)
{
    for (uint32_t id = 1; id <= plan->tools.keys.count; id++) {
        if (tp_tool_takes(tp_interned(&plan->tools, id), option))
            return true;
    }
    return false;
}

/* Tokenizers and the merge add labels, and a saved stream has no tokenizer. */
bool tp_plan_misses_labels(const struct tp_plan *plan)
{
    const struct tp_request *request = plan->request;
    bool has_saved_stream = false;

    for (size_t i = 0; i < request->inputs.count; i++)
        has_saved_stream |= request->inputs.items[i].format->tool == NULL;
    return has_saved_stream && tp_is_given(request, &tp_label_option) && !tp_asks_to_merge(request);
}
