/* Two threads with awkward names, which compute and sleep under known callers. */
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { ROUNDS = 10, STEPS = 3000000, NAP_MICROSECONDS = 2000 };

static volatile long sink;

static void spin(void)
{
    for (long i = 0; i < STEPS; i++)
        sink += i;
}

static void *work(void *name)
{
    prctl(PR_SET_NAME, name);
    for (int i = 0; i < ROUNDS; i++) {
        spin();
        usleep(NAP_MICROSECONDS);
    }
    return NULL;
}

int main(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, work, "pool 1: io 2");
    work("top dog");
    return pthread_join(thread, NULL);
}
