#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/buffer.h"

#define LIBRARY_FUNCTION(name) ((__typeof__(name) *)dlsym(library, #name))

static void *library;
static debuginfod_client *client;
static char *failure;

static bool connect_client(void)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

    if (library != NULL || failure != NULL || urls == NULL || urls[0] == '\0')
        return client != NULL;
    library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
    if (library == NULL)
        failure = tp_strdup(dlerror());
    else
        client = LIBRARY_FUNCTION(debuginfod_begin)();
    return client != NULL;
}

/* Returns the path of the copy in debuginfod's cache, which the caller frees, or NULL. */
static char *fetch(enum tp_served_file file, const char *build_id)
{
    const int id_is_hex = 0;
    char *path = NULL;

    if (!connect_client())
        return NULL;

    __typeof__(debuginfod_find_debuginfo) *find = file == TP_SERVED_EXECUTABLE
                                                      ? LIBRARY_FUNCTION(debuginfod_find_executable)
                                                      : LIBRARY_FUNCTION(debuginfod_find_debuginfo);
    int fd = find(client, (const unsigned char *)build_id, id_is_hex, &path);

    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}

struct tp_binary *tp_open_served(enum tp_served_file file, const char *build_id)
{
    char *id = tp_format("%.*s", (int)tp_unpadded_length(build_id), build_id);
    char *path = tp_is_hex_id(id) ? fetch(file, id) : NULL;
    struct tp_binary *binary = path != NULL ? tp_binary_open(path, (struct tp_member){0}) : NULL;

    free(path);
    free(id);
    return binary;
}

const char *tp_debuginfod_failure(void)
{
    return failure;
}

void tp_debuginfod_release(void)
{
    if (client != NULL)
        LIBRARY_FUNCTION(debuginfod_end)(client);
    client = NULL;
    free(failure);
    failure = NULL;
}
