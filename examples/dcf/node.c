/*
 * dcf-kv: a key-value node on DCF's public API. A client sends a line and gets a line:
 *
 *     get KEY | put KEY VALUE | cas KEY OLD NEW | add KEY VALUE     through the log, from any node
 *     dump PREFIX | status                                          from this node alone
 *
 * The answer starts with "ok", "refused" (it had no effect) or "unknown" (it may yet take effect).
 * Reads go through the log too, and a command is answered only when this node applies that very entry, so every
 * answer is linearizable. Nothing but DCF's log is stored: a node that starts again replays it.
 */
#define _GNU_SOURCE
#include <dcf_interface.h>
#include <err.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "store.h"

#define STREAM 1
#define PATIENCE_SECONDS 10
#define LONGEST_LINE (4 * (LONGEST_WORD + 1))
#define PARAMETER_PREFIX "DCF_PARAM_"

/* A client that waits for its entry. The ticket travels as the entry's key, and is random to outlive a restart. */
struct waiter {
    unsigned long long ticket;
    char *answer;
    struct waiter *next;
};

/* Guards the store and the waiters. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t applied = PTHREAD_COND_INITIALIZER;
static struct waiter *waiters;

static int on_commit(unsigned stream, unsigned long long index, const char *data, unsigned size, unsigned long long ticket)
{
    (void)index;
    if (stream != STREAM) return 0;
    char command[LONGEST_LINE + 1];
    snprintf(command, sizeof command, "%.*s", (int)size, data);

    pthread_mutex_lock(&lock);
    char *answer = store_apply(command);
    struct waiter *waiter = waiters;
    while (waiter && (waiter->ticket != ticket || waiter->answer)) waiter = waiter->next;
    if (waiter) {
        waiter->answer = answer;
        pthread_cond_broadcast(&applied);
    } else {
        free(answer);
    }
    pthread_mutex_unlock(&lock);
    return 0;
}

/* A leader hears of its own term's entries here, and of all others as a follower does. */
static int on_own_commit(unsigned stream, unsigned long long index, const char *data, unsigned size, unsigned long long ticket, int error)
{
    return error == 0 ? on_commit(stream, index, data, size, ticket) : 0;
}

static void on_log(int type, int level, const char *file, unsigned line, const char *module, const char *format, ...)
{
    (void)type, (void)level, (void)file, (void)line, (void)module;
    va_list arguments;
    va_start(arguments, format);
    flockfile(stdout);
    vprintf(format, arguments);
    putchar('\n');
    funlockfile(stdout);
    va_end(arguments);
}

static int leads(unsigned long long *term)
{
    dcf_role_t role;
    return dcf_get_current_term_and_role(STREAM, term, &role) == 0 && role == DCF_ROLE_LEADER;
}

/* Hands a command to DCF. Returns the answer if it certainly went nowhere. */
static const char *propose(const char *command, unsigned long long ticket)
{
    unsigned long long term, index;
    if (leads(&term))
        return dcf_write(STREAM, command, strlen(command), ticket, &index) == 0 ? NULL : "refused the leader takes no writes";

    char address[64];
    unsigned port = 0, leader;
    if (dcf_query_leader_info(STREAM, address, sizeof address, &port, &leader) != 0 || port == 0) return "refused no leader";
    /* A forwarded write that seems to fail may still have arrived, so only the log can tell. */
    (void)dcf_universal_write(STREAM, command, strlen(command), ticket, &index);
    return NULL;
}

static void replicate(const char *command, FILE *output)
{
    struct waiter waiter = { 0 };
    if (getrandom(&waiter.ticket, sizeof waiter.ticket, 0) != sizeof waiter.ticket) err(1, "fatal: getrandom");
    const struct timespec deadline = { .tv_sec = time(NULL) + PATIENCE_SECONDS };

    pthread_mutex_lock(&lock);
    waiter.next = waiters;
    waiters = &waiter;
    pthread_mutex_unlock(&lock);

    const char *refusal = propose(command, waiter.ticket);

    pthread_mutex_lock(&lock);
    while (!refusal && !waiter.answer && pthread_cond_timedwait(&applied, &lock, &deadline) == 0) continue;
    struct waiter **link = &waiters;
    while (*link != &waiter) link = &(*link)->next;
    *link = waiter.next;
    pthread_mutex_unlock(&lock);

    fputs(waiter.answer ? waiter.answer : refusal ? refusal : "unknown not committed in time", output);
    free(waiter.answer);
}

static void answer(const char *request, FILE *output)
{
    if (strcmp(request, "status") == 0) {
        unsigned long long term = 0;
        const char *role = leads(&term) ? "leader" : "follower";
        fprintf(output, "ok %s %llu", role, term);
    } else if (strncmp(request, "dump ", 5) == 0) {
        fputs("ok", output);
        pthread_mutex_lock(&lock);
        store_dump(request + 5, output);
        pthread_mutex_unlock(&lock);
    } else if (store_accepts(request)) {
        replicate(request, output);
    } else {
        fputs("refused no such command", output);
    }
}

static void *serve(void *connection)
{
    FILE *input = connection;
    char request[LONGEST_LINE + 1];
    /* A line with no end was cut short or is too long, and must not be taken for a command. */
    while (fgets(request, sizeof request, input) && strchr(request, '\n')) {
        request[strcspn(request, "\r\n")] = '\0';
        /* The answer is built in memory, so that a slow client never holds the lock. */
        char *text;
        size_t size;
        FILE *output = open_memstream(&text, &size);
        if (!output) err(1, "fatal: no memory");
        answer(request, output);
        fputc('\n', output);
        fclose(output);
        ssize_t written = write(fileno(input), text, size);
        free(text);
        if (written != (ssize_t)size) break;
    }
    fclose(input);
    return NULL;
}

static void set_parameter(const char *name, const char *value)
{
    if (dcf_set_param(name, value) != 0) errx(2, "DCF does not accept this value of %s", name);
}

static void start_dcf(unsigned id, const char *members)
{
    set_parameter("DATA_PATH", "/data");
    set_parameter("LOG_LEVEL", "RUN_ERR|RUN_WAR|RUN_INF|DEBUG_ERR|DEBUG_WAR");
    for (char **variable = environ; *variable; variable++) {
        char name[64];
        if (sscanf(*variable, PARAMETER_PREFIX "%63[^=]", name) == 1) set_parameter(name, strchr(*variable, '=') + 1);
    }
    dcf_register_log_output(on_log);
    dcf_register_after_writer(on_own_commit);
    dcf_register_consensus_notify(on_commit);
    if (dcf_start(id, members) != 0) errx(1, "fatal: DCF did not start, error %d", dcf_get_errorno());
}

static int listen_on(int port)
{
    const struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    if (bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 || listen(listener, SOMAXCONN) != 0)
        err(1, "fatal: cannot listen on port %d", port);
    return listener;
}

int main(void)
{
    const char *id = getenv("DCF_NODE_ID"), *members = getenv("DCF_MEMBERS"), *port = getenv("DCF_CLIENT_PORT");
    if (!id || !members) errx(2, "set DCF_NODE_ID and DCF_MEMBERS; also DCF_CLIENT_PORT and " PARAMETER_PREFIX "NAME");
    setlinebuf(stdout);
    signal(SIGPIPE, SIG_IGN);
    start_dcf(atoi(id), members);

    for (int listener = listen_on(port ? atoi(port) : 7000);;) {
        FILE *connection = fdopen(accept(listener, NULL, NULL), "r");
        if (!connection) continue;
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, connection) == 0) pthread_detach(thread);
        else fclose(connection);
    }
}
