/* The one executable of a static build. It holds every tool, and runs the one whose name it was
 * started under. The Makefile renames each tool's main, and lists them in each_tool.h. */
#include <string.h>

#include "base/platform.h"

#define TOOL(name, tool_main) int tool_main(int argc, char **argv);
#include "each_tool.h"
#undef TOOL

/* The linker sends calls of dlopen and dlerror here. A library of this machine would bring along a
 * second C library, which works only if it is the very release that this executable was built with.
 * NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__wrap_dlopen(const char *path, int flags);
const char *__wrap_dlerror(void);

void *__wrap_dlopen(const char *path, int flags)
{
    (void)path;
    (void)flags;
    return NULL;
}

const char *__wrap_dlerror(void)
{
    return "a static build of tracepipe cannot load libdebuginfod";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int main(int argc, char **argv)
{
#define TOOL(name, tool_main)                                                                      \
    if (strcmp(tp_program_name(), name) == 0)                                                      \
        return tool_main(argc, argv);
#include "each_tool.h"
#undef TOOL

    /* Any other name is a link that a user made to the driver. */
    return tracepipe_main(argc, argv);
}
