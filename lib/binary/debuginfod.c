#include "binary/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#include "base/buffer.h"

#define LIBRARY_FUNCTION(servers, name) ((__typeof__(name) *)dlsym((servers)->library, #name))

/* With no URL the library does not look in its cache either. With this one it does, and then fails
 * at once without remembering the file as one that no server has. */
#define MALFORMED_URL "http://["

#define PROBE_SECONDS "3"

struct fault {
    int number;
    bool is_dead; /* asking that server again would only repeat the wait */
    const char *text;
};

/* The numbers are those that the library gives for libcurl's errors. */
static const struct fault faults[] = {
    {ETIME, true, "a server did not answer in time; see DEBUGINFOD_TIMEOUT"},
    {ECONNREFUSED, true, "a server refused the connection, or has a bad certificate"},
    {EHOSTUNREACH, true, "a server's name was not found"},
    {ENETUNREACH, true, "the network is unreachable"},
    {ECONNRESET, false, "a server broke off the connection"},
    {EINVAL, false, "a URL is malformed"},
    {EFBIG, false, "a file is larger than DEBUGINFOD_MAXSIZE"},
};

static bool connect_client(struct tp_debuginfod *servers)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

    if (servers->library != NULL || servers->failure != NULL || urls == NULL || urls[0] == '\0')
        return servers->client != NULL;
    setenv("DEBUGINFOD_RETRY_LIMIT", "0", false); /* each retry would be another whole wait */
    servers->library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
    if (servers->library == NULL)
        servers->failure = tp_strdup(dlerror());
    else
        servers->client = LIBRARY_FUNCTION(servers, debuginfod_begin)();
    return servers->client != NULL;
}

/* Returns 0 and the path of the copy in debuginfod's cache, which the caller frees, or an errno. */
static int request(struct tp_debuginfod *servers, enum tp_served_file file, const char *build_id,
                   char **path)
{
    const int id_is_hex = 0;
    __typeof__(debuginfod_find_debuginfo) *find =
        file == TP_SERVED_EXECUTABLE ? LIBRARY_FUNCTION(servers, debuginfod_find_executable)
                                     : LIBRARY_FUNCTION(servers, debuginfod_find_debuginfo);
    int fd = find(servers->client, (const unsigned char *)build_id, id_is_hex, path);

    if (fd < 0)
        return -fd;
    close(fd);
    return 0;
}

static struct fault fault_of(int number)
{
    for (size_t i = 0; i < TP_COUNT_OF(faults); i++) {
        if (faults[i].number == number)
            return faults[i];
    }
    return (struct fault){number, false, strerror(number)};
}

/* Tests a server by asking for a file that cannot exist. The id is new each time, since misses are
 * cached. */
static bool answers(struct tp_debuginfod *servers, const char *url)
{
    char *id =
        tp_format("%016llx%08x%016x", (long long)time(NULL), (unsigned)getpid(), servers->probes++);
    char *path = NULL;

    setenv(DEBUGINFOD_URLS_ENV_VAR, url, true);

    int number = request(servers, TP_SERVED_DEBUG_FILE, id, &path);

    free(path);
    free(id);
    return !fault_of(number).is_dead;
}

/* The library asks all servers at once and does not say which failed, so of several each gets a
 * short trial. It reads its variables anew for every request. */
static void drop_dead_servers(struct tp_debuginfod *servers)
{
    const char *timeout = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
    char *usual_timeout = tp_strdup(timeout != NULL ? timeout : "90");
    char *urls = tp_strdup(getenv(DEBUGINFOD_URLS_ENV_VAR));
    TP_VEC(char *) each_url = {0};
    struct tp_buffer living = {0};

    for (char *rest = urls, *url; (url = strsep(&rest, " ")) != NULL;) {
        if (url[0] != '\0')
            TP_PUSH(&each_url, url);
    }
    if (strtol(usual_timeout, NULL, 10) > strtol(PROBE_SECONDS, NULL, 10))
        setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, PROBE_SECONDS, true);
    for (size_t i = 0; i < each_url.count && each_url.count > 1; i++) {
        if (answers(servers, each_url.items[i]))
            tp_append_format(&living, "%s ", each_url.items[i]);
    }
    setenv(DEBUGINFOD_URLS_ENV_VAR, living.size > 0 ? tp_buffer_string(&living) : MALFORMED_URL,
           true);
    setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, usual_timeout, true);
    tp_buffer_deinit(&living);
    free(each_url.items);
    free(urls);
    free(usual_timeout);
}

/* Returns the path of the copy in debuginfod's cache, which the caller frees, or NULL. */
static char *fetch(struct tp_debuginfod *servers, enum tp_served_file file, const char *build_id)
{
    char *path = NULL;
    int number = connect_client(servers) ? request(servers, file, build_id, &path) : ENOENT;

    if (number == 0 || number == ENOENT)
        return path;

    struct fault fault = fault_of(number);

    if (servers->failure == NULL)
        servers->failure = tp_strdup(fault.text);
    if (fault.is_dead)
        drop_dead_servers(servers);
    return NULL;
}

struct tp_binary *tp_open_served(struct tp_debuginfod *servers, enum tp_served_file file,
                                 const char *build_id)
{
    char *id = tp_format("%.*s", (int)tp_unpadded_length(build_id), build_id);
    char *path = tp_is_hex_id(id) ? fetch(servers, file, id) : NULL;
    struct tp_binary *binary = path != NULL ? tp_binary_open(path, (struct tp_member){0}) : NULL;

    free(path);
    free(id);
    return binary;
}

void tp_debuginfod_deinit(struct tp_debuginfod *servers)
{
    if (servers->client != NULL)
        LIBRARY_FUNCTION(servers, debuginfod_end)(servers->client);
    free(servers->failure);
}
