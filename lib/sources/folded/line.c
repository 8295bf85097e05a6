#include "sources/folded/line.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "catalog/excerpt.h"

static bool is_made_of(const char *word, const char *bytes)
{
    return word[0] != '\0' && word[strspn(word, bytes)] == '\0';
}

static bool parse_weight(const char *word, struct tp_folded_weight *weight)
{
    if (!is_made_of(word, "0123456789+-.eE"))
        return false;

    char *end;
    errno = 0;
    weight->whole = strtoll(word, &end, 10);
    if (*end == '\0')
        return errno == 0;

    double exact = strtod(word, &end);

    if (*end != '\0' || fabs(exact) >= (double)INT64_MAX)
        return false;
    weight->whole = (int64_t)exact;
    weight->fraction = exact - (double)weight->whole;
    return true;
}

/* Returns the end of text[0..size) without its trailing white space. */
static size_t trimmed_size(const char *text, size_t size)
{
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    return size;
}

struct tp_folded_line tp_split_folded_line(char *text)
{
    size_t size = trimmed_size(text, strlen(text)), word = size;

    while (word > 0 && !isspace((unsigned char)text[word - 1]))
        word--;
    text[size] = '\0';

    struct tp_folded_line line = {TP_LINE_ODD, .stack = text, .word = text + word};

    /* A number alone is more likely the rest of a broken line than a sample with no frames. */
    if (size == 0 || tp_is_folded_comment(text, size)) {
        line.type = TP_LINE_BLANK;
    } else if (word > 0 && parse_weight(line.word, &line.weight)) {
        line.type = TP_LINE_STACK;
        text[trimmed_size(text, word)] = '\0';
        line.stack += strspn(text, " \t");
    } else if (word > 0 && is_made_of(line.word, "0123456789-.,") &&
               strchr(line.word, ',') != NULL && isdigit((unsigned char)text[size - 1])) {
        line.type = TP_LINE_LOCAL_NUMBER;
    }
    return line;
}

bool tp_may_hide_a_line(const char *text)
{
    for (const char *at = strchr(text, '\r'); at != NULL; at = strchr(at + 1, '\r')) {
        size_t end = trimmed_size(text, (size_t)(at - text));

        if (text[0] == '#' || (end > 0 && isdigit((unsigned char)text[end - 1])))
            return true;
        at += strspn(at + 1, " \t\r\v\f"); /* so that no blank is walked back over twice */
    }
    return false;
}
