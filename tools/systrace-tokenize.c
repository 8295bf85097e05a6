#include "cli/tool.h"
#include "sources/systrace/tokenize.h"

static const struct tp_tool tool = {
    .name = "systrace-tokenize",
    .summary = "read ftrace text from atrace or systrace",
    .description =
        "Reads the kernel's trace buffer as text: what atrace prints, with or without -z,\n"
        "the HTML page that systrace makes of it, or a copy of tracefs's `trace` file.\n"
        "\n"
        "atrace's markers become slices and counters. Switches, wakings and blocked\n"
        "reasons become scheduler events, and processor frequencies and idle states\n"
        "become counters. Other events are passed over.\n",
    .example = "  systrace-tokenize trace.html | frame-intern | profile-report\n",
};

static const struct tp_tokenizer tokenizer = {.tokenize = tp_systrace_tokenize};

int main(int argc, char **argv)
{
    return tp_tokenizer_main(&tool, NULL, &tokenizer, argc, argv);
}
