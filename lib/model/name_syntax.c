#include "model/name_syntax.h"

#include "base/text.h"

bool tp_is_word_at(const char *name, const char *at, const char *word)
{
    return *at == *word && (at == name || !tp_is_in_word(at[-1])) && tp_starts_with(at, word) &&
           !tp_is_in_word(at[strlen(word)]);
}

const char *tp_skip_operator_symbol(const char *text)
{
    static const char *const long_symbols[] = {
        "<<=", ">>=", "<=>", "->*", "()", "[]", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||",  "++",  "--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "\"\"",
    };

    for (size_t i = 0; i < TP_COUNT_OF(long_symbols); i++) {
        if (tp_starts_with(text, long_symbols[i]))
            return text + strlen(long_symbols[i]);
    }
    return *text != '\0' && strchr("<>=!+-*/%&|^~,", *text) != NULL ? text + 1 : text;
}

/* A template argument can be an expression, as in `enable_if<(N)<(4)>`. Its operands are in
 * parentheses, and so is the whole of a comparison by `>`. */
const char *tp_skip_brackets(const char *text)
{
    const char *at = text;
    ptrdiff_t angles = 0, others = 0;

    do {
        /* Only these can open or close a group, or start an operator. */
        if (at > text)
            at += strcspn(at, "<>()[]{}-o");
        if (*at == '\0')
            return NULL;
        if (tp_is_word_at(text, at, "operator")) {
            at = tp_skip_operator_symbol(at + strlen("operator"));
        } else if (tp_starts_with(at, "->") || tp_starts_with(at, ">=") ||
                   (*at == '<' && at > text && at[-1] == ')')) {
            at = tp_skip_operator_symbol(at);
        } else {
            others += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
            if (others == 0)
                angles += (*at == '<') - (*at == '>');
            at++;
        }
    } while (angles > 0 || others > 0);
    return at;
}
