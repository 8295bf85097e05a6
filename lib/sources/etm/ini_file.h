/* One INI file of a trace snapshot, held whole, since keys repeat and refer to one another. */
#ifndef TP_SOURCES_ETM_INI_FILE_H
#define TP_SOURCES_ETM_INI_FILE_H

#include <string.h>
#include <strings.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/loss.h"

struct tp_ini_entry {
    const char *section;
    const char *key; /* without a suffix in parentheses */
    const char *value;
    uint64_t line;
    uint64_t section_line; /* tells sections of one name apart */
    bool is_ignored;       /* a lookup has found an earlier value */
};

/* Zeroed is empty. */
struct tp_ini {
    const char *path;
    struct tp_losses *losses;
    struct tp_ini_entry *items;
    size_t count;
    size_t capacity;
    struct tp_arena arena;
};

/* Takes over `fd`. */
TP_MUST_USE bool tp_ini_read(struct tp_ini *ini, int fd, const char *path, struct tp_losses *losses,
                             struct tp_error *err);
void tp_ini_deinit(struct tp_ini *ini);

/* Sections, keys and names match in either case. */
static inline bool tp_ini_same(const char *a, const char *b)
{
    return strcasecmp(a, b) == 0;
}

static inline bool tp_ini_starts_with(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* Returns the first such entry, or NULL. Each later one that differs is counted as a loss. */
const struct tp_ini_entry *tp_ini_find(const struct tp_ini *ini, const char *section,
                                       const char *key);

/* Returns its value, or "". */
const char *tp_ini_text(const struct tp_ini *ini, const char *section, const char *key);

/* Reads a decimal or 0x number. An `entry` of NULL leaves *number alone. */
TP_MUST_USE bool tp_ini_number(const struct tp_ini *ini, const struct tp_ini_entry *entry,
                               uint64_t *number, struct tp_error *err);

#endif
