/* The lines of the mapping file that R8 and ProGuard write.
 *
 *     com.example.Cart -> a.b:                                   a class
 *     # {"id":"sourceFile","fileName":"Cart.kt"}                 a comment
 *         int total -> a                                         a field
 *         1:4:int com.example.Price.cents():20:23 -> a           a method, inlined in the next
 *         1:4:void add(com.example.Item,int):57 -> a
 *
 * A method is `[FIRST:LAST:]TYPE [CLASS.]NAME(TYPES)[:FIRST[:LAST]] -> OBFUSCATED`. The first line
 * numbers are those in the obfuscated code, and the last those in the source. A CLASS says
 * that the code came from there. Neighbours with the same obfuscated name and lines are a chain of
 * inlined calls, innermost first, and one method has a chain for each run of its lines.
 *
 * A comment in JSON describes the class or member above it. Besides `sourceFile`, two ids matter:
 * `com.android.tools.r8.synthesized` marks what the compiler made, such as a lambda's class, and
 * `com.android.tools.r8.residualsignature` gives a method's descriptor after optimisation. */
#ifndef TP_FILTERS_R8_SYNTAX_H
#define TP_FILTERS_R8_SYNTAX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Part of a line. It has no NUL. */
struct tp_r8_text {
    const char *start;
    size_t size;
};

struct tp_r8_range {
    bool present;
    uint32_t first;
    uint32_t last;
};

/* `TYPE [CLASS.]NAME(TYPES)`, which is also how Android names compiled methods. */
struct tp_r8_declaration {
    struct tp_r8_text return_type;
    struct tp_r8_text class_name; /* may be empty */
    struct tp_r8_text name;
    struct tp_r8_text parameters; /* between the parentheses */
};

enum tp_r8_line_kind {
    TP_R8_COMMENT, /* or a blank line */
    TP_R8_CLASS,
    TP_R8_FIELD,
    TP_R8_METHOD,
    TP_R8_MALFORMED,
};

struct tp_r8_line {
    enum tp_r8_line_kind kind;
    struct tp_r8_text original; /* a class's name, or a comment's text */
    struct tp_r8_text obfuscated;
    struct tp_r8_declaration method;
    struct tp_r8_range obfuscated_lines;
    struct tp_r8_range source_lines;
};

/* The results point into `text`. */
struct tp_r8_line tp_r8_parse_line(const char *text);
bool tp_r8_parse_declaration(struct tp_r8_text text, struct tp_r8_declaration *declaration);

/* Splits at the last dot. Without one, *class_name is empty. */
void tp_r8_split_name(struct tp_r8_text text, struct tp_r8_text *class_name,
                      struct tp_r8_text *name);

/* Takes the first of comma-separated types from *list. */
struct tp_r8_text tp_r8_next_type(struct tp_r8_text *list);

struct tp_r8_text tp_r8_text_of(const char *string);
bool tp_r8_texts_equal(struct tp_r8_text a, struct tp_r8_text b);

#endif
