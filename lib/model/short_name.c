/* Shortening reads a name once from left to right, and passes over brackets whole. So nothing that
 * is inside a template argument or a parameter can be taken for the function. */
#include "model/short_name.h"

#include "base/text.h"
#include "model/name_syntax.h"

struct shortener {
    const char *name;
    const char *at; /* NULL once the name has turned out to be no function's */
    struct tp_buffer *text;
    size_t start;       /* of the qualified name in `text` */
    size_t type_words;  /* how many words came before the qualified name */
    bool has_arguments; /* a template's */
    bool has_parameters;
    bool is_in_type; /* the parameters are followed by the rest of a pointer's type */
};

static bool skip(struct shortener *shortener, const char *prefix)
{
    if (!tp_starts_with(shortener->at, prefix))
        return false;
    shortener->at += strlen(prefix);
    return true;
}

static void copy_until(struct shortener *shortener, const char *end)
{
    if (end != NULL)
        tp_append(shortener->text, shortener->at, (size_t)(end - shortener->at));
    shortener->at = end;
}

/* Copies up to `end`, but for the groups that open with one of `dropped`. */
static void copy_without(struct shortener *shortener, const char *end, const char *dropped)
{
    while (end != NULL && shortener->at != NULL && shortener->at < end) {
        if (strchr(dropped, *shortener->at) != NULL)
            shortener->at = tp_skip_brackets(shortener->at);
        else
            copy_until(shortener, shortener->at + 1);
    }
    if (shortener->at != end)
        shortener->at = NULL;
}

/* The qualified name so far, until the next change. */
static const char *kept(const struct shortener *shortener)
{
    return tp_buffer_string(shortener->text) + shortener->start;
}

static bool follows(const struct shortener *shortener, const char *before)
{
    size_t size = strlen(before);

    return (size_t)(shortener->at - shortener->name) >= size &&
           memcmp(shortener->at - size, before, size) == 0;
}

/* Returns the first `wanted` before `end` that is outside all brackets, or else `end`. */
static const char *find_outside_brackets(const char *at, const char *end, const char *wanted)
{
    while (at != NULL && at < end && !tp_starts_with(at, wanted))
        at = strchr("<([{", *at) != NULL ? tp_skip_brackets(at) : at + 1;
    return at != NULL && at < end ? at : end;
}

/* Rust's `<Type as Trait>`, `<Type>`, `<impl Trait for Type>` and `<impl Type>` become the type. */
static void read_rust_impl(struct shortener *shortener)
{
    static const char *const modifiers[] = {"&", "*const ", "*mut ", "mut ", "dyn "};
    const char *end = tp_skip_brackets(shortener->at++);

    if (end == NULL || !tp_starts_with(end, "::")) {
        shortener->at = NULL;
        return;
    }
    if (skip(shortener, "impl ")) {
        const char *separator = find_outside_brackets(shortener->at, end, " for ");

        if (separator < end)
            shortener->at = separator + strlen(" for ");
    }
    shortener->at += strspn(shortener->at, "<"); /* `<<Type as Trait>::Item as Other>` */
    for (size_t i = 0; i < TP_COUNT_OF(modifiers); i++)
        skip(shortener, modifiers[i]);

    const char *type_end = find_outside_brackets(shortener->at, end - 1, " ");

    if (find_outside_brackets(shortener->at, type_end, "::") < type_end)
        shortener->text->size = shortener->start; /* the type has a path of its own */
    copy_without(shortener, type_end, "<");
    shortener->at = end;
}

static void read_angle_brackets(struct shortener *shortener)
{
    const char *at = shortener->at;

    /* Java's constructors, and Python's `f.<locals>.g`, have the brackets in their names. */
    if (tp_starts_with(at, "<init>") || tp_starts_with(at, "<clinit>") || follows(shortener, ".")) {
        copy_until(shortener, tp_skip_brackets(at));
    } else if (at == shortener->name ||
               (follows(shortener, "::") && tp_starts_with(at, "<impl "))) {
        read_rust_impl(shortener);
    } else {
        shortener->has_arguments = true;
        shortener->at = tp_skip_brackets(at);
    }
}

static void read_square_brackets(struct shortener *shortener)
{
    const char *at = shortener->at;
    bool is_go_type = tp_is_in_word(at[1]) && !isdigit((unsigned char)at[1]);
    bool is_go_generic = (is_go_type || (at[1] != '\0' && strchr(".*[", at[1]) != NULL)) &&
                         memchr(shortener->name, '.', (size_t)(at - shortener->name)) != NULL;

    if (tp_starts_with(at, "[abi:") || is_go_generic || tp_starts_with(at, "[]"))
        shortener->at = tp_skip_brackets(at);
    else
        shortener->at = NULL;
}

/* The name of a conversion, `operator new` or a literal goes on after a space. */
static void read_operator(struct shortener *shortener)
{
    const char *symbol = shortener->at + strlen("operator");

    copy_until(shortener, tp_skip_operator_symbol(symbol));
    if (tp_starts_with(shortener->at, " <")) {
        shortener->at++;
    } else if (*shortener->at == ' ') {
        const char *end = shortener->at;

        while (end != NULL && *end != '\0' && *end != '(')
            end = *end == '<' ? tp_skip_brackets(end) : end + 1;
        shortener->is_in_type = end != NULL && end[-1] == ' ';
        copy_without(shortener, end, "<");
    }
}

/* Slice names such as `inflate(res/main.xml)` and `measure(1080x1920)` have no parameter types. */
static bool are_types(const char *parameters, const char *end)
{
    return !isdigit((unsigned char)parameters[1]) &&
           parameters + strcspn(parameters, "=/\"") >= end;
}

/* The name goes on after the parameters if the function holds a lambda or a local class. */
static void read_parameters(struct shortener *shortener)
{
    const char *end = tp_skip_brackets(shortener->at);
    bool is_surely_code = shortener->has_arguments || tp_starts_with(end != NULL ? end : "", "::");

    if (end == NULL || !(is_surely_code || are_types(shortener->at, end) ||
                         strstr(kept(shortener), "::") != NULL)) {
        shortener->at = NULL;
        return;
    }
    shortener->at = end;
    while (skip(shortener, " const") || skip(shortener, " volatile") || skip(shortener, " &&") ||
           skip(shortener, " &"))
        continue;
    shortener->has_parameters = !tp_starts_with(shortener->at, "::");
}

/* What came before a space was a return type. */
static void read_space(struct shortener *shortener)
{
    shortener->at++;
    if (skip(shortener, "(*") || skip(shortener, "(&"))
        shortener->is_in_type = true;
    shortener->text->size = shortener->start;
    shortener->type_words++;
}

static void read_word(struct shortener *shortener)
{
    const char *end = shortener->at;

    while (tp_is_in_word(*end))
        end++;
    copy_until(shortener, end);
}

static void read_piece(struct shortener *shortener)
{
    const char *at = shortener->at;

    /* Every lambda is called through its operator(), so that part is dropped. */
    if (skip(shortener, TP_ANONYMOUS_NAMESPACE "::") ||
        (follows(shortener, "}") && skip(shortener, "::operator()")))
        return;

    if (tp_is_word_at(shortener->name, at, "operator") && !follows(shortener, "."))
        read_operator(shortener);
    else if (tp_is_word_at(shortener->name, at, "decltype") && strchr(at, '(') != NULL)
        shortener->at = tp_skip_brackets(strchr(at, '('));
    else if (tp_starts_with(at, "::<") && !tp_starts_with(at, "::<impl ") &&
             !tp_starts_with(at, "::<init>") && !tp_starts_with(at, "::<clinit>"))
        shortener->at = tp_skip_brackets(at + strlen("::")); /* Rust's type arguments */
    else if (tp_starts_with(at, "::"))
        copy_until(shortener, at + strlen("::"));
    else if (*at == '<')
        read_angle_brackets(shortener);
    else if (*at == '[')
        read_square_brackets(shortener);
    else if (*at == '{')
        copy_without(shortener, tp_skip_brackets(at), "(<");
    else if (*at == '(' && follows(shortener, ".")) /* Go's receiver */
        copy_without(shortener, tp_skip_brackets(at), "[");
    else if (*at == '(')
        read_parameters(shortener);
    else if (*at == ' ')
        read_space(shortener);
    else if (tp_is_in_word(*at))
        read_word(shortener);
    else if (strchr(".$~*&/-%'", *at) != NULL)
        copy_until(shortener, at + 1);
    else
        shortener->at = NULL;
}

/* Tells whether only a suffix is left, which the short name keeps. */
static bool is_ending(const char *text)
{
    return *text == '\0' || tp_equal(text, "@plt") || tp_starts_with(text, " [clone ");
}

/* Words before a name are a return type in a C++ template and in Java. Else they are a sentence. */
static bool has_return_type(const struct shortener *shortener)
{
    static const char *const java_types[] = {"void", "boolean", "byte",  "char",  "short",
                                             "int",  "long",    "float", "double"};
    const char *name = shortener->name;

    if (!shortener->has_parameters)
        return false;
    if (shortener->has_arguments)
        return true;
    for (size_t i = 0; i < TP_COUNT_OF(java_types); i++) {
        if (tp_is_word_at(name, name, java_types[i]))
            return true;
    }
    return shortener->type_words == 1 && name[strcspn(name, ". ")] == '.';
}

static bool shorten(struct tp_buffer *text, const char *name)
{
    struct shortener shortener = {.name = name, .at = name, .text = text};

    if (skip(&shortener, "[linker]"))
        tp_append_string(text, "[linker]");

    bool is_thunk = skip(&shortener, "non-virtual thunk to ") ||
                    skip(&shortener, "virtual thunk to ") ||
                    skip(&shortener, "covariant return thunk to ");

    shortener.start = text->size;
    while (shortener.at != NULL && !shortener.has_parameters && !is_ending(shortener.at))
        read_piece(&shortener);
    if (shortener.at == NULL || text->size == shortener.start ||
        (shortener.type_words > 0 && !has_return_type(&shortener)))
        return false;
    if (is_ending(shortener.at))
        tp_append_string(text, shortener.at);
    else if (!shortener.is_in_type)
        return false;
    tp_append_string(text, is_thunk ? " [thunk]" : "");
    return true;
}

void tp_append_short_name(struct tp_buffer *text, const char *name)
{
    size_t size_before = text->size;

    if (!shorten(text, name)) {
        text->size = size_before;
        tp_append_string(text, name);
    }
}
