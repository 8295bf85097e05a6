/* Waits in three ways and computes, and prints the nanoseconds that each function took. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/socket.h>
#include <time.h>

enum { TURNS = 4, MILLISECOND = 1000000 };

static sem_t request;
static sem_t permit;
static int sockets[2];

static long long nanoseconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000LL * MILLISECOND + time.tv_nsec;
}

static void await_permit(void)
{
    sem_wait(&permit);
}

static void await_packet(void)
{
    char packet;

    recv(sockets[0], &packet, 1, 0);
}

static void await_timeout(void)
{
    poll(NULL, 0, 30);
}

static void spin(void)
{
    long long end = nanoseconds() + 80LL * MILLISECOND;

    while (nanoseconds() < end) {
        for (volatile int i = 0; i < 50000; i++)
            continue;
    }
}

static void *serve(void *result)
{
    for (int turn = 0; turn < TURNS; turn++) {
        sem_wait(&request);
        poll(NULL, 0, 40);
        sem_post(&permit);
        poll(NULL, 0, 50);
        send(sockets[1], "", 1, 0);
    }
    return result;
}

int main(void)
{
    struct {
        const char *name;
        void (*call)(void);
        long long total;
    } steps[] = {
        {"await_permit", await_permit, 0},
        {"await_packet", await_packet, 0},
        {"await_timeout", await_timeout, 0},
        {"spin", spin, 0},
    };
    const size_t step_count = sizeof steps / sizeof *steps;
    pthread_t server;

    if (sem_init(&request, 0, 0) != 0 || sem_init(&permit, 0, 0) != 0 ||
        socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets) != 0 ||
        pthread_create(&server, NULL, serve, NULL) != 0)
        return 1;
    for (int turn = 0; turn < TURNS; turn++) {
        sem_post(&request);
        for (size_t i = 0; i < step_count; i++) {
            long long start = nanoseconds();

            steps[i].call();
            steps[i].total += nanoseconds() - start;
        }
    }
    for (size_t i = 0; i < step_count; i++)
        printf("%s %lld\n", steps[i].name, steps[i].total);
    return pthread_join(server, NULL);
}
