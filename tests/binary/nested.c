/* Code to be named: two levels of inlining, a local function, and calls to other libraries.
 * It includes nothing, so that it builds for any processor. */
int puts(const char *text);
int atoi(const char *text);
int exported(int count);

static volatile int sink;

static inline __attribute__((always_inline)) void innermost(int value)
{
    sink = value * 3;
}

static inline __attribute__((always_inline)) void middle(int count)
{
    for (int i = 0; i < count; i++)
        innermost(i);
    sink = 1;
}

static __attribute__((noinline)) void hidden(int count)
{
    middle(count);
    puts("done");
    innermost(count);
}

__attribute__((noinline)) int exported(int count)
{
    hidden(count);
    return sink;
}

int main(int argc, char **argv)
{
    return exported(atoi(argv[argc - 1])) + 1;
}
