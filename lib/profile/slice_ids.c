/* The ids that Android writes into the names of its slices. Only known places are changed, since
 * other numbers tell what the work was: `Handler: #14` is a type of message. */
#include <ctype.h>

#include "base/text.h"
#include "profile/plain_name.h"

#define DIGITS "0123456789"

/* A pattern is literal text, with these special characters:
 *
 *   ^ $   the name's start and end
 *   %d    a number, which may have a sign or a fraction; it becomes `*`
 *   %x    hex digits; they become `*`
 *   %*    anything up to the pattern's next text; it becomes `*`
 *   %s    the same, but it stays
 *   %t    the same, but a thread's name: its numbers become `*`
 *
 * Each is tried once, in this order. */
static const char *const patterns[] = {
    /* Frames */
    "^Choreographer#doFrame %d$",
    "^Choreographer#doFrame - resynced to %d in %dms",
    "^Choreographer#onVsync %d$",
    "^DrawFrame %d$",
    "^DrawFrames %d$",
    "^Texture upload(%d)",
    "^waiting for GPU completion %d$",
    "^waiting for HWC release %d$",
    "^waiting for presentFence %d$",
    "GPU completion fence %d",
    "HWC release fence %d",
    "(f:%d,a:%d)",
    ")frame=%d",
    "VRI[%s]#%d",
    "(BLAST Consumer)%d: %d",

    /* SurfaceFlinger */
    "^commit %d$",
    "^composite %d$",
    "^commit %d vsyncIn %dms",
    "^onMessageInvalidate %d$",
    "^onMessageInvalidate %d vsyncIn %dms",
    "^present for %s vsyncIn %dms",
    "vsyncId: %d",
    "vsyncId=%d",
    " alarm in %dus%s VSYNC in %dus",
    "^TimerIteration #%d$",

    /* Locks */
    "(owner tid: %d)",
    "owner binder:%d_%x",
    "owner Binder:%d_%x",
    "^monitor contention with owner %t (%d)",
    " waiters=%d",
    "^SuspendThreadByThreadId suspended %t id=%d",

    /* Input */
    "^deliverInputEvent src=%s eventTimeNano=%d",
    "(inputChannel=%x ",
    " id=0x%x",
    " seq=0x%x",

    /* Starting an app */
    "^launchingActivity#%d",
    "BinderProxy@%x",
    "ActivityRecord{%x ",
    "/data/app/~~%*/%s-%*==",
};

/* Returns the length of the pattern's text before its next special character. */
static size_t literal_size(const char *pattern)
{
    return strcspn(pattern, "%$");
}

/* Returns where the pattern's leading text first stands in `name`, or NULL. */
static const char *find_literal(const char *name, const char *pattern)
{
    size_t size = literal_size(pattern);

    while ((name = strchr(name, *pattern)) != NULL && strncmp(name, pattern, size) != 0)
        name++;
    return name;
}

static size_t number_size(const char *text)
{
    size_t sign = *text == '-';
    size_t end = sign + strspn(text + sign, DIGITS);

    if (end > sign && text[end] == '.' && isdigit((unsigned char)text[end + 1]))
        end += 1 + strspn(text + end + 1, DIGITS);
    return end > sign ? end : 0;
}

/* Returns the size of the field at the start of `name`; 0 if it is not there. */
static size_t field_size(const char *name, const char *field)
{
    if (field[1] == 'd')
        return number_size(name);
    if (field[1] == 'x')
        return strspn(name, DIGITS "abcdefABCDEF");

    const char *end = find_literal(name, field + 2);

    return end == NULL ? 0 : (size_t)(end - name);
}

static void append_field(struct tp_buffer *plain, char type, const char *text, size_t size)
{
    if (type != 's' && type != 't') {
        tp_append_byte(plain, '*');
        return;
    }
    for (size_t i = 0; i < size; i++) {
        if (type == 's' || !isdigit((unsigned char)text[i]))
            tp_append_byte(plain, (uint8_t)text[i]);
        else if (i == 0 || !isdigit((unsigned char)text[i - 1]))
            tp_append_byte(plain, '*');
    }
}

/* Appends the name as the pattern rewrites it, if the pattern matches at its start. */
static bool append_match(struct tp_buffer *plain, const char *name, const char *pattern)
{
    while (*pattern != '\0' && *pattern != '$') {
        bool is_field = *pattern == '%';
        size_t size = is_field ? field_size(name, pattern) : literal_size(pattern);

        if (size == 0 || (!is_field && strncmp(name, pattern, size) != 0))
            return false;
        append_field(plain, is_field ? pattern[1] : 's', name, size);
        name += size;
        pattern += is_field ? 2 : size;
    }
    if (*pattern == '$' && *name != '\0')
        return false;

    /* Older versions of Android have the same slice with no id at its end. */
    if (*pattern == '$' && tp_ends_with(tp_buffer_string(plain), " *"))
        plain->size -= strlen(" *");
    tp_append_string(plain, name);
    return true;
}

static bool rewrite(struct tp_buffer *name, const char *pattern)
{
    const char *text = tp_buffer_string(name);
    bool is_anchored = *pattern == '^';

    pattern += is_anchored;

    const char *start = is_anchored ? text : find_literal(text, pattern);

    if (start == NULL || *start != *pattern)
        return false;

    struct tp_buffer plain = {0};

    tp_append(&plain, text, (size_t)(start - text));

    bool matches = append_match(&plain, start, pattern);

    if (matches) {
        name->size = 0;
        tp_append(name, plain.bytes, plain.size);
    }
    tp_buffer_deinit(&plain);
    return matches;
}

bool tp_strip_slice_ids(struct tp_buffer *name)
{
    const char *text = tp_buffer_string(name);
    bool had_ids = false;

    /* This quick test rules out most function names. */
    if (strpbrk(text, DIGITS "~") == NULL || strpbrk(text, " #=@") == NULL)
        return false;
    for (size_t i = 0; i < TP_COUNT_OF(patterns); i++)
        had_ids |= rewrite(name, patterns[i]);
    return had_ids;
}
