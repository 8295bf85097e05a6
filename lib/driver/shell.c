/* Writes a plan as a shell command. */
#include <ctype.h>
#include <unistd.h>

#include "base/text.h"
#include "driver/plan.h"
#include "driver/process.h"

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at != '\0'; at++) {
        if (!isalnum((unsigned char)*at) && strchr("%+,-./:=@_", *at) == NULL)
            return true;
    }
    return word[0] == '\0' || word[0] == '='; /* zsh expands =NAME */
}

static bool is_printable(const char *word)
{
    struct tp_buffer shown = {0};

    tp_append_printable(&shown, word);

    bool same = tp_equal(tp_buffer_string(&shown), word);
    tp_buffer_deinit(&shown);
    return same;
}

/* The command is shown on a terminal, so unprintable bytes are written as printf escapes. A
 * newline stays as it is, since the shell would drop it from printf's output. */
static void append_word(struct tp_buffer *text, const char *word)
{
    if (!needs_quotes(word)) {
        tp_append_string(text, word);
        return;
    }

    bool is_text = is_printable(word);

    tp_append_byte(text, '\'');
    for (; *word != '\0'; word++) {
        uint8_t byte = (uint8_t)*word;

        if (byte == '\'')
            tp_append_string(text, "'\\''");
        else if (is_text || isprint(byte) || byte == '\n')
            tp_append_byte(text, byte);
        else
            tp_append_format(text, "'\"$(printf '\\%03o')\"'", byte);
    }
    tp_append_byte(text, '\'');
}

/* Tells whether the shell would find this very file for the tool's bare name. */
static bool is_first_on_path(const char *tool, const char *path)
{
    const char *search_path = getenv("PATH");
    char *folders = tp_strdup(search_path != NULL ? search_path : "");
    char *found = NULL;

    for (char *rest = folders; rest != NULL && found == NULL;) {
        char *candidate = tp_format("%s/%s", strsep(&rest, ":"), tool);

        if (access(candidate, X_OK) == 0)
            found = realpath(candidate, NULL);
        free(candidate);
    }

    bool same = found != NULL && tp_equal(found, path);
    free(found);
    free(folders);
    return same;
}

static void append_command(struct tp_buffer *text, const struct tp_command *command)
{
    const char *tool = command->words.items[0];
    char *path = tp_tool_path(tool);

    append_word(text, is_first_on_path(tool, path) ? tool : path);
    free(path);
    for (size_t i = 1; i < command->words.count; i++) {
        tp_append_byte(text, ' ');
        append_word(text, command->words.items[i]);
    }
}

static void append_chain(struct tp_buffer *text, const struct tp_chain *chain)
{
    for (size_t i = 0; i < chain->commands.count; i++) {
        tp_append_string(text, i > 0 ? " | " : "");
        append_command(text, &chain->commands.items[i]);
        if (i == 0 && chain->piped != NULL && !tp_equal(chain->piped->path, "-")) {
            tp_append_string(text, " < ");
            append_word(text, chain->piped->path);
        }
    }
}

static void append_up_to_sinks(struct tp_buffer *text, const struct tp_plan *plan)
{
    bool grouped = plan->chains.count > 1;

    tp_append_string(text, grouped ? "{ " : "");
    for (size_t i = 0; i < plan->chains.count; i++) {
        append_chain(text, &plan->chains.items[i]);
        tp_append_string(text, grouped ? "; " : "");
    }
    tp_append_string(text, grouped ? "}" : "");
    for (size_t i = 0; i < plan->merging.count; i++) {
        tp_append_string(text, " | ");
        append_command(text, &plan->merging.items[i]);
    }
}

void tp_append_plan(struct tp_buffer *text, const struct tp_plan *plan)
{
    if (plan->sinks.count == 1) {
        append_up_to_sinks(text, plan);
        tp_append_string(text, " | ");
        append_command(text, &plan->sinks.items[0]);
        return;
    }

    /* A POSIX shell cannot split a pipe, so the stream goes through a file. */
    tp_append_string(text, "(stream=$(mktemp) && trap 'rm -f \"$stream\"' EXIT && ");
    append_up_to_sinks(text, plan);
    tp_append_string(text, " > \"$stream\"");
    for (size_t i = 0; i < plan->sinks.count; i++) {
        tp_append_string(text, " && ");
        append_command(text, &plan->sinks.items[i]);
        tp_append_string(text, " < \"$stream\"");
    }
    tp_append_byte(text, ')');
}
